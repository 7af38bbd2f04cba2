#include "gravity/direct.h"

#include <stdlib.h>

#include "core/memory.h"
#include "gravity/ewald.h"
#include "mpi/comm.h"
#include "tree/exact_pair.h"

/* Targets in flight at once, over all ranks. */
enum { ROUND_TARGETS = 16384 };

/* Among fewer bodies, evaluating each pair only once saves nothing. */
enum { FEWEST_MUTUAL = 200 };

static void add_group(const Direct *direct, const Group *group, const Target *targets, ExactSum *sums,
                      size_t count)
{
    const Kernel kernel = direct->settings->kernel;
    const size_t sources = group->span.end - group->span.first;
    const Residence *residence = direct->residence;
    if (sizeof(real) == sizeof(double) && direct->ewald.period > 0) {
        direct->kernels->ewald_sum(&direct->ewald, direct->bodies, group->span, group->softening, kernel,
                                   targets, sums, count);
        return;
    }
    if (sizeof(real) == sizeof(double) && residence->gpu) {
        residence->gpu->exact_sum(residence->replica, group->span, group->softening, kernel, targets, sums,
                                  count);
        return;
    }
    if (sizeof(real) == sizeof(double) && sources > LEAF_SIZE) {
        direct->kernels->exact_sum(direct->bodies, group->span, group->softening, kernel, targets, sums,
                                   count);
        return;
    }
#pragma omp parallel for if (count * sources > THREADS_WORTHWHILE)
    for (size_t t = 0; t < count; t++) {
        const real softening =
            group->softening > targets[t].softening ? group->softening : targets[t].softening;
        for (size_t j = group->span.first; j < group->span.end; j++)
            exact_add_pair(REAL_COLUMNS(direct->bodies)->position, direct->bodies->mass, j, softening, kernel,
                           &targets[t], &sums[t]);
    }
}

static void add_groups(const Direct *direct, const Target *targets, ExactSum *sums, Span span)
{
    for (size_t g = 0; g < direct->heap->group_count; g++)
        if (direct->heap->groups[g].massive)
            add_group(direct, &direct->heap->groups[g], targets + span.first, sums + span.first,
                      span.end - span.first);
}

static ExactSum mutual_sum(const Bodies *bodies, size_t i)
{
    return (ExactSum){{bodies->acceleration[0][i], bodies->acceleration[1][i], bodies->acceleration[2][i]},
                      bodies->potential[i],
                      .coincident = bodies->mass[i]};
}

/* With `mutual`, the targets' results already hold the pull of their own rank. */
static void sum_on(const Direct *direct, const Bodies *targets, const uint32_t *index, size_t count,
                   bool mutual, ExactForce *forces)
{
    const Bodies *bodies = direct->bodies;
    Target *own = memory_allocate(count, sizeof *own);
    for (size_t t = 0; t < count; t++) {
        const size_t i = index ? index[t] : t;
        for (int k = 0; k < 3; k++)
            own[t].position[k] = REAL_COLUMNS(targets)->position[k][i];
        own[t].softening = direct->settings->softening[targets->type[i]];
    }
    Gathered all = comm_gather(own, count, sizeof *own);
    const size_t total = all.start[comm_size()];
    ExactSum *sums = memory_zeroed(total, sizeof *sums);
    const size_t first = all.start[comm_rank()];
    for (size_t t = 0; t < count && mutual; t++)
        sums[first + t] = mutual_sum(bodies, index ? index[t] : t);
    add_groups(direct, all.data, sums, (Span){0, mutual ? first : total});
    if (mutual)
        add_groups(direct, all.data, sums, (Span){first + count, total});
    comm_sum_reals((real *)sums, total * sizeof *sums / sizeof(real));
    if (sizeof(real) == sizeof(double) && direct->ewald.period > 0)
        ewald_add_waves(direct->kernels, &direct->ewald, bodies, own, sums + first, count);
    const real constant = direct->settings->constant;
    for (size_t t = 0; t < count; t++) {
        const ExactSum *sum = &sums[first + t];
        const real coincident =
            coincident_potential(sum->coincident, targets->mass[index ? index[t] : t], own[t].softening);
        for (int k = 0; k < 3; k++)
            forces[t].acceleration[k] = constant * sum->acceleration[k];
        forces[t].potential = -constant * (sum->potential + coincident);
        forces[t].pull = constant * sum->pull;
    }
    free(sums);
    free(own);
    gathered_free(&all);
}

void FOR_REAL(direct_sample)(const Direct *direct, const Bodies *targets, const uint32_t *index, size_t count,
                             ExactForce *forces)
{
    sum_on(direct, targets, index, count, false, forces);
}

void FOR_REAL(direct_compute)(const Direct *direct, const uint32_t *index, size_t count)
{
    Bodies *bodies = direct->bodies;
    const size_t most = ROUND_TARGETS / (size_t)comm_size() + 1;
    size_t rounds = (count + most - 1) / most;
    double most_rounds = (double)rounds;
    comm_max(&most_rounds, 1);
    rounds = (size_t)most_rounds;
    const bool mutual = sizeof(real) == sizeof(double) && direct->ewald.period == 0 &&
                        !direct->residence->gpu && count == bodies->count && count >= FEWEST_MUTUAL;
    if (mutual)
        direct->kernels->exact_mutual(bodies, direct->heap, direct->settings->kernel);
    ExactForce *forces = memory_allocate(count < most ? count : most, sizeof *forces);
    for (size_t round = 0; round < rounds; round++) {
        const Span share = span_share(count, round, rounds);
        sum_on(direct, bodies, index + share.first, share.end - share.first, mutual, forces);
        for (size_t t = share.first; t < share.end; t++) {
            const ExactForce *force = &forces[t - share.first];
            const uint32_t i = index[t];
            for (int k = 0; k < 3; k++) {
                REAL_COLUMNS(bodies)->acceleration[k][i] = force->acceleration[k];
                bodies->acceleration[k][i] = (double)force->acceleration[k];
            }
            REAL_COLUMNS(bodies)->potential[i] = force->potential;
            bodies->potential[i] = (double)force->potential;
        }
    }
    free(forces);
}
