/* With individual steps, a few ranks have most of a substep's active bodies. They lend some of those sinks to
 * idle ranks, which fetch their sources in the exchange like any others, and send back their results. */
#pragma once

#include "mpi/loan_plan.h"
#include "tree/kdheap.h"

/* The sinks of one loan, on its borrower. */
typedef struct {
    Bodies *bodies; /* each has its place in the loan as its ID */
    Coarse *force_scale;
    KdHeap heap;
    Sinks sinks;
} Guests;

typedef struct {
    Sinks kept; /* those of this rank that it walks for itself */
    Guests *guests;
    size_t guest_count;
    double gained; /* the sinks that it borrowed, less those that it lent */

    const Sinks *sinks;
    LoanPlan plan; /* this rank's part of it */
    Span *lent;    /* of the sinks' index, for each loan */
    bool any;      /* in the whole job */
} Loans;

static inline Loans loans_none(const Sinks *sinks) { return (Loans){.kept = *sinks, .sinks = sinks}; }

/* Collective: plans the loans by the sinks' last costs, and sends what this rank lends. */
Loans loans_open(const Sinks *sinks);

/* Receives the guests. It must precede any other letter from their lenders. */
void loans_take(Loans *loans, const Kernels *kernels, const Method *method,
                const double softening[TYPE_COUNT]);

/* Sends the guests' results and costs home, and stores those of the sinks that were lent. */
void loans_close(Loans *loans);
