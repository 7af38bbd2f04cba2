#include "gravity/direct.h"

#include <stdlib.h>

#include "core/memory.h"
#include "mpi/comm.h"

/* Targets in flight at once, over all ranks. */
enum { ROUND_TARGETS = 16384 };

void direct_sample(const Direct *direct, const uint32_t *index, size_t count, ExactForce *forces)
{
    const Bodies *bodies = direct->bodies;
    Target *own = memory_allocate(count, sizeof *own);
    for (size_t t = 0; t < count; t++) {
        const uint32_t i = index[t];
        own[t] = (Target){{bodies->position[0][i], bodies->position[1][i], bodies->position[2][i]},
                          direct->settings->softening[bodies->type[i]]};
    }
    Gathered all = comm_gather(own, count, sizeof *own);
    const size_t total = all.start[comm_size()];
    ExactSum *sums = memory_zeroed(total, sizeof *sums);
    for (size_t g = 0; g < direct->heap->group_count; g++) {
        const Group *group = &direct->heap->groups[g];
        if (group->massive)
            direct->kernels->exact_sum(bodies, group->span, group->softening, direct->settings->kernel, all.data,
                                       sums, total);
    }
    comm_sum((double *)sums, total * (sizeof *sums / sizeof(double)));
    const double constant = direct->settings->constant;
    for (size_t t = 0; t < count; t++) {
        const ExactSum *sum = &sums[all.start[comm_rank()] + t];
        for (int k = 0; k < 3; k++)
            forces[t].acceleration[k] = constant * sum->acceleration[k];
        forces[t].potential =
            -constant * (sum->potential + coincident_potential(sum->coincident, bodies->mass[index[t]], own[t].softening));
        forces[t].pull = constant * sum->pull;
    }
    free(sums);
    free(own);
    gathered_free(&all);
}

void direct_compute(const Direct *direct, const uint32_t *index, size_t count)
{
    const size_t most = ROUND_TARGETS / (size_t)comm_size() + 1;
    size_t rounds = (count + most - 1) / most;
    double most_rounds = (double)rounds;
    comm_max(&most_rounds, 1);
    rounds = (size_t)most_rounds;
    ExactForce *forces = memory_allocate(count < most ? count : most, sizeof *forces);
    for (size_t round = 0; round < rounds; round++) {
        const Span share = span_share(count, round, rounds);
        direct_sample(direct, index + share.first, share.end - share.first, forces);
        for (size_t t = share.first; t < share.end; t++) {
            for (int k = 0; k < 3; k++)
                direct->bodies->acceleration[k][index[t]] = forces[t - share.first].acceleration[k];
            direct->bodies->potential[index[t]] = forces[t - share.first].potential;
        }
    }
    free(forces);
}
