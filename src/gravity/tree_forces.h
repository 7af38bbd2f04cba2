/* One evaluation by the tree solvers over all ranks, at a given tolerance. Every function is collective. */
#pragma once

#include "core/ledger.h"
#include "core/timers.h"
#include "gravity/residence.h"
#include "mpi/essential.h"
#include "mpi/orb.h"
#include "tree/kdheap.h"

typedef struct TreeSteps TreeSteps;

typedef struct {
    const GravitySettings *settings;
    const Kernels *kernels;
    Bodies *bodies;
    Timers *timers;
    KdHeap *heap;
    Residence *residence;

    const TreeSteps *steps;
    Method method;
    Orb orb;
    Sinks sinks; /* on a GPU, only their count and, once fetched, their index */
    double total_mass;
    double strictness[TYPE_COUNT]; /* multiplies the force scales of each type */
    double interactions;           /* of this rank, in the latest walk */
    bool is_part;                  /* of a larger system, whose domains it keeps */

    /* Columns, as in Sinks. */
    Coarse *force_scale;
    float *cost;
} TreeForces;

/* The caller has filled in the first group of members, and the method but for its units. */
void tree_forces_start(TreeForces *tree);
void tree_forces_stop(TreeForces *tree);

/* New trees, in new domains if asked. */
bool tree_forces_rebuild(TreeForces *tree, bool new_domains, Error *error);

/* Fits the nodes to the bodies' present positions, and selects the sinks. */
void tree_forces_prepare(TreeForces *tree, int level);

/* Fills the sinks' results. */
void tree_forces_walk(TreeForces *tree);

void tree_forces_list_state(TreeForces *tree, Ledger *ledger);
