#include "mpi/loans.h"

#include <stdlib.h>

#include "core/memory.h"
#include "core/spans.h"
#include "mpi/comm.h"
#include "mpi/orb.h"
#include "mpi/transfer.h"

/* A borrower's guests come from among about so many bodies at most, which bounds the sources that it holds.
 */
enum { WIDEST_LOAN = 1 << 18 };

typedef struct {
    double position[3], mass;
    Coarse force_scale;
    uint8_t type;
} Lent;

typedef struct {
    double acceleration[3], potential;
    float cost;
} Repaid;

static Burden burden_of(const Sinks *sinks)
{
    uint64_t load = 0;
#pragma omp parallel for reduction(+ : load) if (sinks->count > THREADS_WORTHWHILE)
    for (size_t s = 0; s < sinks->count; s++)
        load += (uint64_t)(int64_t)orb_load(sinks->cost[sinks->index[s]], 1);
    const double width = sinks->count ? sinks->index[sinks->count - 1] - sinks->index[0] + 1 : 1;
    return (Burden){(double)load, (double)load * WIDEST_LOAN / width};
}

/* Takes sinks of about this load off the end. */
static Span split_off(Sinks *kept, double load)
{
    Span span = {kept->count, kept->count};
    while (load > 0 && span.first && kept->index[span.end - 1] - kept->index[span.first - 1] < WIDEST_LOAN)
        load -= orb_load(kept->cost[kept->index[--span.first]], 1);
    kept->count = span.first;
    while (kept->run_count && kept->runs[kept->run_count - 1].span.first >= kept->count)
        kept->run_count--;
    if (kept->run_count)
        kept->runs[kept->run_count - 1].span.end = kept->count;
    return span;
}

static void send_letter(Transfer *sending, void *data, size_t bytes, int rank)
{
    transfer_send(sending, (Parcel){data, bytes}, rank);
    transfer_adopt(sending, data);
}

static void lend(Transfer *sending, const Sinks *sinks, Span span, int borrower)
{
    const Bodies *bodies = sinks->bodies;
    Lent *lent = memory_zeroed(span_length(span), sizeof *lent);
#pragma omp parallel for if (span_length(span) > THREADS_WORTHWHILE)
    for (size_t n = 0; n < span_length(span); n++) {
        const uint32_t i = sinks->index[span.first + n];
        for (int k = 0; k < 3; k++)
            lent[n].position[k] = bodies->position[k][i];
        lent[n].mass = bodies->mass[i];
        lent[n].force_scale = sinks->force_scale[i];
        lent[n].type = bodies->type[i];
    }
    send_letter(sending, lent, span_length(span) * sizeof *lent, borrower);
}

Loans loans_open(const Sinks *sinks)
{
    const int self = comm_rank();
    const Burden own = burden_of(sinks);
    Burden *burdens = memory_allocate((size_t)comm_size(), sizeof own);
    comm_gather_one(&own, burdens, sizeof own);
    const LoanPlan all = loan_plan(burdens, comm_size());
    free(burdens);
    Loans loans = loans_none(sinks);
    loans.any = all.count > 0;
    loans.plan.loans = all.loans;
    for (size_t l = 0; l < all.count; l++)
        if (all.loans[l].lender == self || all.loans[l].borrower == self)
            loans.plan.loans[loans.plan.count++] = all.loans[l];
    if (!loans.plan.count || loans.plan.loans->borrower == self) {
        loans.guest_count = loans.plan.count;
        return loans;
    }
    loans.lent = memory_allocate(loans.plan.count, sizeof *loans.lent);
    Transfer *sending = transfer_create();
    for (size_t l = 0; l < loans.plan.count; l++) {
        loans.lent[l] = split_off(&loans.kept, loans.plan.loans[l].load);
        lend(sending, sinks, loans.lent[l], loans.plan.loans[l].borrower);
    }
    transfer_finish(sending);
    loans.gained = -(double)(sinks->count - loans.kept.count);
    return loans;
}

static void unpack(Guests *guests, Parcel letter)
{
    const Lent *lent = letter.data;
    Bodies *bodies = guests->bodies = bodies_create(letter.bytes / sizeof *lent);
    for (int k = 0; k < 3; k++)
        bodies_remove_column(bodies, &bodies->velocity[k]);
    bodies_add_column(bodies, "force_scale", sizeof *guests->force_scale, &guests->force_scale);
#pragma omp parallel for if (bodies->count > THREADS_WORTHWHILE)
    for (size_t n = 0; n < bodies->count; n++) {
        for (int k = 0; k < 3; k++)
            bodies->position[k][n] = lent[n].position[k];
        bodies->mass[n] = lent[n].mass;
        bodies->type[n] = lent[n].type;
        bodies->id[n] = n;
        guests->force_scale[n] = lent[n].force_scale;
    }
    free(letter.data);
}

void loans_take(Loans *loans, const Kernels *kernels, const Method *method,
                const double softening[TYPE_COUNT])
{
    if (!loans->guest_count)
        return;
    loans->guests = memory_zeroed(loans->guest_count, sizeof *loans->guests);
    for (size_t g = 0; g < loans->guest_count; g++)
        unpack(&loans->guests[g], transfer_receive(NULL, loans->plan.loans[g].lender));
    for (Guests *guests = loans->guests; guests < loans->guests + loans->guest_count; guests++) {
        kdheap_build(&guests->heap, kernels, method, guests->bodies, softening);
        guests->sinks = kdheap_select(&guests->heap, guests->bodies, 0);
        guests->sinks.force_scale = guests->force_scale;
        guests->sinks.cost = memory_allocate(guests->sinks.count, sizeof(float));
        guests->sinks.interactions = loans->sinks->interactions;
        loans->gained += (double)guests->sinks.count;
    }
}

static void repay(Transfer *sending, Guests *guests, int lender)
{
    const Bodies *bodies = guests->bodies;
    Repaid *repaid = memory_zeroed(bodies->count, sizeof *repaid);
#pragma omp parallel for if (bodies->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < bodies->count; i++) {
        Repaid *result = &repaid[bodies->id[i]];
        for (int k = 0; k < 3; k++)
            result->acceleration[k] = bodies->acceleration[k][i];
        result->potential = bodies->potential[i];
        result->cost = guests->sinks.cost[i];
    }
    send_letter(sending, repaid, bodies->count * sizeof *repaid, lender);
    free(guests->sinks.cost);
    kdheap_free(&guests->heap);
    bodies_destroy(guests->bodies);
}

static void collect(const Sinks *sinks, Span span, int borrower)
{
    const Bodies *bodies = sinks->bodies;
    Repaid *repaid = transfer_receive(NULL, borrower).data;
#pragma omp parallel for if (span_length(span) > THREADS_WORTHWHILE)
    for (size_t n = 0; n < span_length(span); n++) {
        const uint32_t i = sinks->index[span.first + n];
        for (int k = 0; k < 3; k++)
            bodies->acceleration[k][i] = repaid[n].acceleration[k];
        bodies->potential[i] = repaid[n].potential;
        sinks->cost[i] = repaid[n].cost;
    }
    free(repaid);
}

void loans_close(Loans *loans)
{
    Transfer *sending = transfer_create();
    for (size_t l = 0; l < loans->plan.count; l++)
        if (loans->guests)
            repay(sending, &loans->guests[l], loans->plan.loans[l].lender);
        else
            collect(loans->sinks, loans->lent[l], loans->plan.loans[l].borrower);
    transfer_finish(sending);
    free(loans->plan.loans);
    free(loans->lent);
    free(loans->guests);
}
