#include "analysis/conserved.h"

#include <stdlib.h>

#include "core/body_terms.h"
#include "core/memory.h"
#include "core/threads.h"
#include "gravity/background.h"
#include "mpi/comm.h"

/* A few bodies are added plainly, which loses no more than forming their terms does. A thread takes
 * a block. */
enum { FEW = 16, BLOCK = 8192 };

static void add_body(const Bodies *bodies, const GravitySettings *physics, size_t i, real sums[TERM_COUNT])
{
    real x[3], v[3], potential = REAL_COLUMNS(bodies)->potential[i];
    for (int k = 0; k < 3; k++) {
        x[k] = REAL_COLUMNS(bodies)->position[k][i];
        v[k] = REAL_COLUMNS(bodies)->velocity[k][i];
    }
    if (physics->background.count) /* which, unlike a pair, is not counted twice */
        potential +=
            background_field(physics, (double[]){(double)x[0], (double)x[1], (double)x[2]}).potential;
    add_body_terms(bodies->mass[i], x, v, potential, sums);
}

static TermSums sum_block(const Bodies *bodies, const GravitySettings *physics, Span block)
{
    TermSums sums = {0};
    for (size_t first = block.first; first < block.end; first += FEW) {
        real few[TERM_COUNT] = {0};
        for (size_t i = first; i < first + FEW && i < block.end; i++)
            add_body(bodies, physics, i, few);
        add_terms(&sums, few);
    }
    return sums;
}

static TermSums merge(const TermSums *parts, size_t count)
{
    TermSums sums = {0};
    for (size_t p = 0; p < count; p++)
        for (int t = 0; t < TERM_COUNT; t++)
            sums.term[t] =
                compensated_add(compensated_add(sums.term[t], parts[p].term[t].value), parts[p].term[t].lost);
    return sums;
}

static TermSums sum_on_host(const Bodies *bodies, const GravitySettings *physics)
{
    const size_t blocks = bodies->count / BLOCK + 1;
    TermSums *parts = memory_allocate(blocks, sizeof *parts);
#pragma omp parallel for if (blocks > 1)
    for (size_t b = 0; b < blocks; b++)
        parts[b] = sum_block(bodies, physics, span_share(bodies->count, b, blocks));
    const TermSums own = merge(parts, blocks);
    free(parts);
    return own;
}

Conserved FOR_REAL(conserved_measure)(const Bodies *bodies, const GravitySettings *physics,
                                      const Residence *settled)
{
    const TermSums own = settled ? settled->gpu->sum_terms(settled->replica) : sum_on_host(bodies, physics);
    Gathered ranks = comm_gather(&own, 1, sizeof own);
    const TermSums all = merge(ranks.data, (size_t)comm_size());
    gathered_free(&ranks);

    const Compensated *sum = all.term;
    Conserved conserved = {.energy = (Quad)sum[TERM_KINETIC].value + sum[TERM_KINETIC].lost +
                                     sum[TERM_POTENTIAL].value + sum[TERM_POTENTIAL].lost,
                           .kinetic = (double)sum[TERM_KINETIC].value,
                           .potential = (double)sum[TERM_POTENTIAL].value,
                           .mass = (double)sum[TERM_MASS].value};
    const double per_mass = conserved.mass > 0 ? 1 / conserved.mass : 0;
    double internal = 2 * conserved.kinetic;
    for (int k = 0; k < 3; k++) {
        conserved.momentum[k] = (double)sum[TERM_MOMENTUM + k].value;
        conserved.angular_momentum[k] = (double)sum[TERM_SPIN + k].value;
        conserved.centre_of_mass[k] = (double)sum[TERM_MOMENT + k].value * per_mass;
        internal -= conserved.momentum[k] * per_mass * conserved.momentum[k];
    }
    conserved.virial_ratio = conserved.potential < 0 ? internal / -conserved.potential : 0;
    return conserved;
}
