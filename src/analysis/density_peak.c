#include "analysis/density_peak.h"

#include <gsl/gsl_sort.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/random.h"
#include "core/threads.h"
#include "core/vector.h"
#include "mpi/comm.h"

enum { NEIGHBOURS = 8, SMALLEST_SAMPLE = 192, LARGEST_SAMPLE = 2048 };

typedef struct {
    double position[3];
    double weight; /* of all the bodies that it stands for */
} Point;

/* IDs alone may repeat. */
static double lot_of(const Bodies *bodies, uint32_t body)
{
    uint64_t bits;
    memcpy(&bits, &bodies->position[0][body], sizeof bits);
    return random_fraction(bodies->id[body] + bits);
}

/* A body's chance is its weight over `spacing`. */
static Gathered gather_sample(const Members *members, double spacing)
{
    uint8_t *keep = memory_allocate(members->count, 1);
#pragma omp parallel for if (members->count > THREADS_WORTHWHILE)
    for (size_t m = 0; m < members->count; m++)
        keep[m] = lot_of(members->bodies, members->index[m]) * spacing <
                  (double)member_weight(members, members->index[m]);
    const Members chosen = members_kept(members, keep);
    Point *points = memory_allocate(chosen.count, sizeof *points);
    for (size_t m = 0; m < chosen.count; m++) {
        for (int k = 0; k < 3; k++)
            points[m].position[k] = members->bodies->position[k][chosen.index[m]];
        points[m].weight = fmax(spacing, (double)member_weight(members, chosen.index[m]));
    }
    const Gathered all = comm_gather(points, chosen.count, sizeof *points);
    free(points);
    free(chosen.index);
    free(keep);
    return all;
}

/* Its size keeps the search among its pairs cheaper than a pass over the galaxy. */
static Gathered draw_sample(const Members *members)
{
    uint64_t weight = 0;
#pragma omp parallel for reduction(+ : weight) if (members->count > THREADS_WORTHWHILE)
    for (size_t m = 0; m < members->count; m++)
        weight += (uint64_t)member_weight(members, members->index[m]);
    const double size = fmin(fmax(sqrt((double)members->total), SMALLEST_SAMPLE), LARGEST_SAMPLE);
    double spacing = (double)comm_total(weight) / size;
    for (spacing *= members->total > SMALLEST_SAMPLE;; spacing /= 2) {
        Gathered sample = gather_sample(members, spacing);
        if (sample.start[comm_size()])
            return sample;
        gathered_free(&sample);
    }
}

static void squared_distances(const Point *points, size_t count, const double *from, double *squared)
{
    for (size_t p = 0; p < count; p++) {
        const double *x = points[p].position;
        const double apart[3] = {x[0] - from[0], x[1] - from[1], x[2] - from[2]};
        squared[p] = vector_dot(apart, apart);
    }
}

/* From the sphere that reaches a point's nearest neighbours, as in Casertano & Hut (1985). */
static DensityPeak peak_at(const Point *points, size_t count, size_t at, double *squared)
{
    const size_t within = count < NEIGHBOURS + 1 ? count : NEIGHBOURS + 1;
    size_t nearest[NEIGHBOURS + 1];
    squared_distances(points, count, points[at].position, squared);
    gsl_sort_smallest_index(nearest, within, squared, 1, count);
    DensityPeak peak = {.reach = sqrt(squared[nearest[within - 1]])};
    memcpy(peak.position, points[at].position, sizeof peak.position);
    for (size_t n = 0; n < within; n++)
        peak.density += points[nearest[n]].weight;
    peak.density /= peak.reach * peak.reach * peak.reach;
    return peak;
}

static int by_position(const void *a, const void *b) { return memcmp(a, b, sizeof(Point)); }

DensityPeak density_peak(const Members *members)
{
    Gathered sample = draw_sample(members);
    const size_t count = sample.start[comm_size()];
    qsort(sample.data, count, sizeof(Point), by_position); /* so that ties fall alike on any ranks */
    double *densities = memory_zeroed(count, sizeof *densities);
    const Span mine = span_share(count, (size_t)comm_rank(), (size_t)comm_size());
#pragma omp parallel if (members->count > THREADS_WORTHWHILE)
    {
        double *squared = memory_allocate(count, sizeof *squared);
#pragma omp for
        for (size_t p = mine.first; p < mine.end; p++)
            densities[p] = peak_at(sample.data, count, p, squared).density;
        free(squared);
    }
    comm_max(densities, count);
    size_t densest;
    gsl_sort_largest_index(&densest, 1, densities, 1, count);
    double *squared = densities;
    DensityPeak peak = peak_at(sample.data, count, densest, squared);
    gsl_sort(squared, 1, count);
    peak.spread = sqrt(squared[count - 1]);
    peak.reach = fmin(6 * peak.reach, fmax(peak.reach, sqrt(squared[count / 2])));
    free(densities);
    gathered_free(&sample);
    return peak;
}
