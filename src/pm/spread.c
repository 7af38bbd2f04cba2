/* Between points and the cells of their patch, by B-splines (Hockney & Eastwood 1988, "Computer simulation
 * using particles", section 5-3). */
#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "pm/layout.h"

double patch_window(int order, int64_t waves, size_t side)
{
    const double angle = M_PI * (double)waves / (double)side;
    return waves ? pow(sin(angle) / angle, order) : 1;
}

static inline Span points_of_run(const Cloud *cloud, size_t run)
{
    const size_t first = run * RUN_POINTS;
    return (Span){first, first + RUN_POINTS < cloud->count ? first + RUN_POINTS : cloud->count};
}

static inline size_t run_count(const Cloud *cloud) { return (cloud->count + RUN_POINTS - 1) / RUN_POINTS; }

typedef struct {
    int64_t first, last;
} Reach;

static Reach reach_of(const Cloud *cloud, int axis, Span points)
{
    const double *position = cloud->position[axis];
    double low = INFINITY, high = -INFINITY;
#pragma omp simd reduction(min : low) reduction(max : high)
    for (size_t i = points.first; i < points.end; i++) {
        low = position[i] < low ? position[i] : low;
        high = position[i] > high ? position[i] : high;
    }
    return (Reach){whole_part(cell_coordinate(cloud, axis, low)),
                   whole_part(cell_coordinate(cloud, axis, high)) + cloud->order - 1};
}

static double binomial(int n, int k) { return k ? binomial(n - 1, k - 1) * n / k : 1; }

/* A B-spline is a sum of truncated powers. */
static void expand_spline(int order, float spline[][LINE])
{
    const int degree = order - 1;
    for (int cell = 0; cell < order; cell++)
        for (int power = 0; power <= degree; power++) {
            double sum = 0;
            for (int knot = 0; knot <= degree - cell; knot++)
                sum +=
                    (knot % 2 ? -1 : 1) * binomial(order, knot) * pow(degree - cell - knot, degree - power);
            spline[power][cell] = (float)(sum * binomial(degree, power) / tgamma(order));
        }
}

void spread_measure(Patch *patch)
{
    const Cloud *cloud = &patch->cloud;
    const size_t runs = run_count(cloud), widest = patch->side + (size_t)cloud->order - 1;
    Reach *reaches = memory_allocate(runs, sizeof *reaches);
    patch->run_planes = memory_allocate(runs, sizeof *patch->run_planes);
    for (int axis = 0; axis < 3 && runs; axis++) {
        int64_t low = INT64_MAX, high = INT64_MIN;
#pragma omp parallel for reduction(min : low) reduction(max : high) if (cloud->count > THREADS_WORTHWHILE)
        for (size_t r = 0; r < runs; r++) {
            reaches[r] = reach_of(cloud, axis, points_of_run(cloud, r));
            low = reaches[r].first < low ? reaches[r].first : low;
            high = reaches[r].last > high ? reaches[r].last : high;
        }
        /* Points that fill the mesh reach one cell more than those that are folded into it. */
        const size_t size = (size_t)(high - low) + 1;
        const bool folded = size > widest + 1;
        patch->folded |= folded;
        patch->own.low[axis] = low;
        patch->own.size[axis] = folded ? widest : size;
        for (size_t r = 0; r < runs && axis == 0; r++)
            patch->run_planes[r] =
                folded ? (Span){0, widest}
                       : (Span){(size_t)(reaches[r].first - low), (size_t)(reaches[r].last - low) + 1};
    }
    free(reaches);
    patch->own.size[2] += (size_t)(LINE - cloud->order);
    expand_spline(cloud->order, patch->spline);
}

/* Threads take planes, not points, so that every cell sums its points in their order. It does so in double
 * precision, since floats would lose light bodies in a full cell. */
void spread_mass(const Patch *patch, const double *mass, double scale, float *const *planes)
{
    const Cloud *cloud = &patch->cloud;
    const Extent *extent = &patch->own;
    const size_t parts = 2 * (size_t)omp_get_max_threads() + 2;
#pragma omp parallel for schedule(dynamic) if (cloud->count > THREADS_WORTHWHILE)
    for (size_t part = 0; part < parts; part++) {
        const Span own = span_share(patch->own.size[0], part, parts);
        double *cells = memory_zeroed((own.end - own.first) * summed_plane(extent), sizeof *cells);
        for (size_t r = 0; r < run_count(cloud) && own.end > own.first; r++)
            if (patch->run_planes[r].first < own.end && patch->run_planes[r].end > own.first)
                patch->kernels->spread(patch, points_of_run(cloud, r), mass, own, cells);
        for (size_t plane = own.first; plane < own.end; plane++)
            for (size_t y = 0; y < extent->size[1]; y++) {
                const double *sums =
                    cells + (plane - own.first) * summed_plane(extent) + y * summed_row(extent);
                for (size_t z = 0; z < extent->size[2]; z++)
                    planes[plane][y * extent->size[2] + z] = (float)(scale * sums[z]);
            }
        free(cells);
    }
}

void spread_interpolate(const Patch *patch, const float *const *planes, float *values)
{
    const Cloud *cloud = &patch->cloud;
#pragma omp parallel for if (cloud->count > THREADS_WORTHWHILE)
    for (size_t r = 0; r < run_count(cloud); r++)
        patch->kernels->interpolate(patch, points_of_run(cloud, r), planes, values);
}
