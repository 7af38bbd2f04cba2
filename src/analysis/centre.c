/* A sphere that moves to the centre of mass of its contents and shrinks (Power et al. 2003, section 2.5).
 * In a cusp it goes on until few bodies are left. In a core that would only add noise, so it stops there. */
#include "analysis/centre.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/density_peak.h"
#include "core/memory.h"
#include "core/threads.h"
#include "core/vector.h"
#include "mpi/comm.h"

enum { FEWEST_BODIES = 32, MOST_MOVES = 200 };
static const double shrinkage = 0.75, settled = 0.01;

typedef struct {
    double mean[3];
    double count, weight, inner_weight; /* the last within half the radius */
} Contents;

/* The mean of three columns over the sphere, where they lie within `reach` of `origin`. */
static Contents contents_of(const Members *members, const Centre *sphere, double *const columns[3],
                            const double *origin, double reach)
{
    enum { COUNT = 3, WEIGHT, INNER_WEIGHT, SUMS };
    uint64_t sums[SUMS] = {0};
    const double limit = sphere->radius * sphere->radius * (1 + 1e-12), scale = reach > 0 ? 1 / reach : 0;
#pragma omp parallel reduction(+ : sums[:SUMS]) if (members->count > THREADS_WORTHWHILE)
    {
        uint64_t own[SUMS] = {0}; /* which can stay in registers */
#pragma omp for nowait
        for (size_t m = 0; m < members->count; m++) {
            const uint32_t i = members->index[m];
            const double squared = squared_offset(members->bodies->position, i, sphere->position);
            const int64_t inside = squared <= limit, weight = inside * member_weight(members, i);
            for (int k = 0; k < 3; k++)
                own[k] += (uint64_t)(int64_t)((double)weight * scale * (columns[k][i] - origin[k]));
            own[COUNT] += (uint64_t)inside;
            own[WEIGHT] += (uint64_t)weight;
            own[INNER_WEIGHT] += (uint64_t)((4 * squared <= limit) * weight);
        }
        for (int s = 0; s < SUMS; s++)
            sums[s] += own[s];
    }
    comm_sum_counts(sums, SUMS);
    Contents contents = {.count = (double)sums[COUNT],
                         .weight = (double)sums[WEIGHT],
                         .inner_weight = (double)sums[INNER_WEIGHT]};
    for (int k = 0; k < 3; k++)
        contents.mean[k] = origin[k] + (double)(int64_t)sums[k] / fmax(1, contents.weight) * reach;
    return contents;
}

/* Without those that the sphere is not going to reach. */
static Members nearby(const Members *members, const Centre *sphere)
{
    uint8_t *keep = memory_allocate(members->count, 1);
    const double limit = pow(1.5 * sphere->radius, 2);
#pragma omp parallel for if (members->count > THREADS_WORTHWHILE)
    for (size_t m = 0; m < members->count; m++)
        keep[m] = squared_offset(members->bodies->position, members->index[m], sphere->position) <= limit;
    const Members kept = members_kept(members, keep);
    free(keep);
    return kept;
}

static bool small_enough(const Contents *contents, double radius, const DensityPeak *peak, uint64_t total)
{
    /* A sample's densest point overstates the peak about twofold. */
    const bool at_peak = contents->weight > peak->density * pow(radius, 3) / 8;
    const bool in_core = 8 * contents->inner_weight < 1.8 * contents->weight;
    return contents->count <= FEWEST_BODIES || radius == 0 ||
           (at_peak && (in_core || contents->count < 10 * sqrt((double)total)));
}

static void find_velocity(const Members *members, Centre *centre)
{
    static const double rest[3];
    double fastest = 0;
#pragma omp parallel for reduction(max : fastest) if (members->count > THREADS_WORTHWHILE)
    for (size_t m = 0; m < members->count; m++) {
        const double squared = squared_offset(members->bodies->velocity, members->index[m], rest);
        fastest = squared > fastest ? squared : fastest;
    }
    comm_max(&fastest, 1);
    const Contents contents = contents_of(members, centre, members->bodies->velocity, rest, sqrt(fastest));
    memcpy(centre->velocity, contents.mean, sizeof centre->velocity);
}

Centre centre_find(const Members *members)
{
    const DensityPeak peak = density_peak(members);
    Centre centre = {.radius = members->total > FEWEST_BODIES ? peak.reach : 2 * peak.spread};
    memcpy(centre.position, peak.position, sizeof centre.position);
    Members near = nearby(members, &centre);
    Centre occupied = centre;
    for (int move = 0; move < MOST_MOVES; move++) {
        const Contents contents =
            contents_of(&near, &centre, members->bodies->position, centre.position, centre.radius);
        if (contents.count == 0)
            break;
        const double shift = vector_distance(centre.position, contents.mean);
        memcpy(centre.position, contents.mean, sizeof centre.position);
        occupied = centre;
        if (shift > settled * centre.radius)
            continue;
        if (small_enough(&contents, centre.radius, &peak, members->total))
            break;
        centre.radius *= shrinkage;
        const Members nearer = nearby(&near, &centre);
        free(near.index);
        near = nearer;
    }
    find_velocity(&near, &occupied);
    free(near.index);
    return occupied;
}
