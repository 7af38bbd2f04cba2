#include "analysis/conserved.h"

#include <stdlib.h>

#include "core/compensated.h"
#include "core/memory.h"
#include "core/threads.h"
#include "gravity/background.h"
#include "mpi/comm.h"

enum { MASS, KINETIC, POTENTIAL, MOMENTUM, SPIN = MOMENTUM + 3, MOMENT = SPIN + 3, TERMS = MOMENT + 3 };

/* A few bodies are added plainly, which loses no more than forming their terms does. A thread takes
 * a block. */
enum { FEW = 16, BLOCK = 8192 };

typedef struct {
    Compensated term[TERMS];
} Sums;

static void add_body(const Bodies *bodies, const GravitySettings *physics, size_t i, real sums[TERMS])
{
    const real mass = bodies->mass[i];
    real x[3], p[3], potential = REAL_COLUMNS(bodies)->potential[i];
    for (int k = 0; k < 3; k++) {
        x[k] = REAL_COLUMNS(bodies)->position[k][i];
        p[k] = mass * REAL_COLUMNS(bodies)->velocity[k][i];
        sums[KINETIC] += p[k] * REAL_COLUMNS(bodies)->velocity[k][i] / 2;
        sums[MOMENTUM + k] += p[k];
        sums[MOMENT + k] += mass * x[k];
    }
    for (int k = 0; k < 3; k++)
        sums[SPIN + k] += x[(k + 1) % 3] * p[(k + 2) % 3] - x[(k + 2) % 3] * p[(k + 1) % 3];
    if (physics->background.count) /* which, unlike a pair, is not counted twice */
        potential +=
            background_field(physics, (double[]){(double)x[0], (double)x[1], (double)x[2]}).potential;
    sums[POTENTIAL] += mass * potential / 2;
    sums[MASS] += mass;
}

static Sums sum_block(const Bodies *bodies, const GravitySettings *physics, Span block)
{
    Sums sums = {0};
    for (size_t first = block.first; first < block.end; first += FEW) {
        real few[TERMS] = {0};
        for (size_t i = first; i < first + FEW && i < block.end; i++)
            add_body(bodies, physics, i, few);
        for (int t = 0; t < TERMS; t++)
            sums.term[t] = compensated_add(sums.term[t], few[t]);
    }
    return sums;
}

static Sums merge(const Sums *parts, size_t count)
{
    Sums sums = {0};
    for (size_t p = 0; p < count; p++)
        for (int t = 0; t < TERMS; t++)
            sums.term[t] =
                compensated_add(compensated_add(sums.term[t], parts[p].term[t].value), parts[p].term[t].lost);
    return sums;
}

Conserved FOR_REAL(conserved_measure)(const Bodies *bodies, const GravitySettings *physics)
{
    const size_t blocks = bodies->count / BLOCK + 1;
    Sums *parts = memory_allocate(blocks, sizeof *parts);
#pragma omp parallel for if (blocks > 1)
    for (size_t b = 0; b < blocks; b++)
        parts[b] = sum_block(bodies, physics, span_share(bodies->count, b, blocks));
    const Sums own = merge(parts, blocks);
    Gathered ranks = comm_gather(&own, 1, sizeof own);
    const Sums all = merge(ranks.data, (size_t)comm_size());
    gathered_free(&ranks);
    free(parts);

    const Compensated *sum = all.term;
    Conserved conserved = {.energy = (Quad)sum[KINETIC].value + sum[KINETIC].lost + sum[POTENTIAL].value +
                                     sum[POTENTIAL].lost,
                           .kinetic = (double)sum[KINETIC].value,
                           .potential = (double)sum[POTENTIAL].value,
                           .mass = (double)sum[MASS].value};
    const double per_mass = conserved.mass > 0 ? 1 / conserved.mass : 0;
    double internal = 2 * conserved.kinetic;
    for (int k = 0; k < 3; k++) {
        conserved.momentum[k] = (double)sum[MOMENTUM + k].value;
        conserved.angular_momentum[k] = (double)sum[SPIN + k].value;
        conserved.centre_of_mass[k] = (double)sum[MOMENT + k].value * per_mass;
        internal -= conserved.momentum[k] * per_mass * conserved.momentum[k];
    }
    conserved.virial_ratio = conserved.potential < 0 ? internal / -conserved.potential : 0;
    return conserved;
}
