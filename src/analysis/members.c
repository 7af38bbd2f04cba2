#include "analysis/members.h"

#include <stdlib.h>

#include "core/memory.h"
#include "core/threads.h"
#include "mpi/comm.h"

Members members_kept(const Members *members, const uint8_t *keep)
{
    Members kept = *members;
    size_t *before = memory_zeroed((size_t)omp_get_max_threads() + 1, sizeof *before);
#pragma omp parallel if (members->count > THREADS_WORTHWHILE)
    {
        const Span span = threads_span(members->count);
        size_t count = 0;
        for (size_t m = span.first; m < span.end; m++)
            count += keep[m] != 0;
        before[omp_get_thread_num() + 1] = count;
#pragma omp barrier
#pragma omp single
        {
            for (int thread = 0; thread < omp_get_num_threads(); thread++)
                before[thread + 1] += before[thread];
            kept.count = before[omp_get_num_threads()];
            kept.index = memory_allocate(kept.count, sizeof *kept.index);
        }
        uint32_t *next = kept.index + before[omp_get_thread_num()], *const end = next + count;
        for (size_t m = span.first; next < end; m++) { /* without a branch, which would be a coin's toss */
            *next = members->index ? members->index[m] : (uint32_t)m;
            next += keep[m] != 0;
        }
    }
    free(before);
    return kept;
}

Members members_of(const Bodies *bodies, uint16_t label)
{
    double heaviest = 0;
#pragma omp parallel for reduction(max : heaviest) if (bodies->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < bodies->count; i++)
        if (bodies->mass[i] > heaviest && bodies->galaxy[i] == label)
            heaviest = bodies->mass[i];
    comm_max(&heaviest, 1);
    const double lightest = heaviest > 0 ? 0 : -1;
    uint8_t *keep = memory_allocate(bodies->count, 1);
#pragma omp parallel for simd if (parallel : bodies->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < bodies->count; i++)
        keep[i] = (bodies->galaxy[i] == label) & (bodies->mass[i] > lightest);
    Members members = members_kept(&(Members){.bodies = bodies, .count = bodies->count}, keep);
    free(keep);
    members.total = comm_total(members.count);
    const double each = 0x1p60 / (double)(members.total + 1);
    members.mass_of_weight = heaviest / each;
    members.weight_of_mass = heaviest > 0 ? each / heaviest : 0;
    members.even_weight = heaviest > 0 ? 1 : each;
    return members;
}
