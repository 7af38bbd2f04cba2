#include "analysis/density_peak.h"

#include <gsl/gsl_sort.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/threads.h"
#include "core/vector.h"
#include "mpi/comm.h"

enum { NEIGHBOURS = 8, SMALLEST_SAMPLE = 192, LARGEST_SAMPLE = 2048 };

typedef struct {
    double position[3];
    double weight; /* of all the bodies that it stands for */
} Point;

/* A body's chance is its weight over `spacing`. */
static Gathered gather_sample(const Members *members, double spacing)
{
    members_survey(members, (Survey){SURVEY_LOTS, SET_MEMBERS, SET_CHOSEN, .spacing = spacing});
    Bodies *chosen = members_chosen(members);
    Point *points = memory_allocate(chosen->count, sizeof *points);
    for (size_t m = 0; m < chosen->count; m++) {
        for (int k = 0; k < 3; k++)
            points[m].position[k] = chosen->position[k][m];
        points[m].weight = fmax(spacing, weight_of_mass(&members->weighing, chosen->mass[m]));
    }
    const Gathered all = comm_gather(points, chosen->count, sizeof *points);
    free(points);
    bodies_destroy(chosen);
    return all;
}

/* Its size keeps the search among its pairs cheaper than a pass over the galaxy. */
static Gathered draw_sample(const Members *members)
{
    const double size = fmin(fmax(sqrt((double)members->total), SMALLEST_SAMPLE), LARGEST_SAMPLE);
    double spacing = (double)members->weight / size;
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
static DensityPeak peak_at(const Point *points, size_t count, size_t at, const double *squared)
{
    const size_t within = count < NEIGHBOURS + 1 ? count : NEIGHBOURS + 1;
    size_t nearest[NEIGHBOURS + 1];
    gsl_sort_smallest_index(nearest, within, squared, 1, count);
    DensityPeak peak = {.reach = sqrt(squared[nearest[within - 1]])};
    memcpy(peak.position, points[at].position, sizeof peak.position);
    for (size_t n = 0; n < within; n++)
        peak.density += points[nearest[n]].weight;
    peak.density /= peak.reach * peak.reach * peak.reach;
    return peak;
}

/* Leaves 0 for those that have too few neighbours to rival an earlier one, which saves ranking them. */
static void find_densities(const Point *points, size_t count, Span span, double *densities)
{
    double *squared = memory_allocate(count, sizeof *squared), heaviest = 0, rival2 = INFINITY;
    for (size_t p = 0; p < count; p++)
        heaviest = fmax(heaviest, points[p].weight);
    for (size_t p = span.first; p < span.end; p++) {
        squared_distances(points, count, points[p].position, squared);
        size_t beyond = 0;
        for (size_t q = 0; q < count; q++)
            beyond += squared[q] > rival2;
        if (beyond > 0 && count - beyond <= NEIGHBOURS)
            continue;
        densities[p] = peak_at(points, count, p, squared).density;
        rival2 = fmin(rival2, 1.001 * pow((NEIGHBOURS + 1) * heaviest / densities[p], 2.0 / 3));
    }
    free(squared);
}

static int by_position(const void *a, const void *b) { return memcmp(a, b, sizeof(Point)); }

/* So that ties fall alike on any ranks. Copies of a body share its lot, and may be any number; enough stay to
 * make a peak. Returns how many points are left. */
static size_t put_in_order(Point *points, size_t count)
{
    qsort(points, count, sizeof *points, by_position);
    size_t left = 0;
    for (size_t p = 0; p < count; p++)
        if (left <= NEIGHBOURS || by_position(&points[p], &points[left - NEIGHBOURS - 1]))
            points[left++] = points[p];
    return left;
}

DensityPeak density_peak(const Members *members)
{
    Gathered sample = draw_sample(members);
    const size_t count = put_in_order(sample.data, sample.start[comm_size()]);
    double *densities = memory_zeroed(count, sizeof *densities);
    const Span mine = span_share(count, (size_t)comm_rank(), (size_t)comm_size());
#pragma omp parallel if (members->bodies->count > THREADS_WORTHWHILE)
    {
        const Span own = threads_span(mine.end - mine.first);
        find_densities(sample.data, count, (Span){mine.first + own.first, mine.first + own.end}, densities);
    }
    comm_max(densities, count);
    size_t densest;
    gsl_sort_largest_index(&densest, 1, densities, 1, count);
    double *squared = densities;
    const Point *points = sample.data;
    squared_distances(points, count, points[densest].position, squared);
    DensityPeak peak = peak_at(points, count, densest, squared);
    gsl_sort(squared, 1, count);
    peak.spread = sqrt(squared[count - 1]);
    peak.reach = fmin(6 * peak.reach, fmax(peak.reach, sqrt(squared[count / 2])));
    free(densities);
    gathered_free(&sample);
    return peak;
}
