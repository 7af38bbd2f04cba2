/* Between points and the cells of their patch, by B-splines (Hockney & Eastwood 1988, "Computer simulation
 * using particles", section 5-3). */
#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "pm/layout.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Loops over a point's cells are quick only if their length is known when they are compiled. */
#define WITH_CONSTANT_ORDER(order, function, ...) \
    ((order) == 2   ? function(2, __VA_ARGS__)    \
     : (order) == 3 ? function(3, __VA_ARGS__)    \
     : (order) == 4 ? function(4, __VA_ARGS__)    \
     : (order) == 5 ? function(5, __VA_ARGS__)    \
     : (order) == 6 ? function(6, __VA_ARGS__)    \
     : (order) == 7 ? function(7, __VA_ARGS__)    \
                    : function(PATCH_HIGHEST_ORDER, __VA_ARGS__))

double patch_window(int order, int64_t waves, size_t side)
{
    const double angle = M_PI * (double)waves / (double)side;
    return waves ? pow(sin(angle) / angle, order) : 1;
}

/* Its whole part is the first cell that the position reaches. */
static inline double cell_coordinate(const Cloud *cloud, int axis, double position)
{
    return (position - cloud->origin[axis]) * (1 / cloud->cell) + (1 - 0.5 * cloud->order);
}

static inline int64_t whole_part(double x)
{
    const int64_t whole = (int64_t)x;
    return whole - ((double)whole > x);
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
}

/* The cells that a point reaches, from the first. The lanes of a weight are its three axes. */
typedef struct {
    size_t first[3];
    Fields weight[PATCH_HIGHEST_ORDER];
} Stencil;

ALWAYS_INLINE void place_point(int order, const Patch *patch, size_t i, Stencil *stencil)
{
    float parts[3];
    for (int k = 0; k < 3; k++) {
        const double coordinate = cell_coordinate(&patch->cloud, k, patch->cloud.position[k][i]);
        const int64_t whole = whole_part(coordinate), cell = whole - patch->own.low[k];
        parts[k] = (float)(coordinate - (double)whole);
        stencil->first[k] = patch->folded ? wrap_cell(cell, patch->side) : (size_t)cell;
    }
    const Fields part = {parts[0], parts[1], parts[2]};
    Fields *weight = stencil->weight;
    weight[0] = 1 - part;
    weight[1] = part;
#pragma GCC unroll 8
    for (int degree = 2; degree < order; degree++) {
        const float share = 1 / (float)degree;
        weight[degree] = share * part * weight[degree - 1];
#pragma GCC unroll 8
        for (int j = degree - 1; j > 0; j--)
            weight[j] =
                share * ((part + (float)(degree - j)) * weight[j - 1] + ((float)(j + 1) - part) * weight[j]);
        weight[0] *= share * (1 - part);
    }
}

ALWAYS_INLINE void spread_run(int order, const Patch *patch, Span points, const double *mass, Span planes,
                              double *restrict cells)
{
    const size_t rows = patch->own.size[1], row = patch->own.size[2];
    for (size_t i = points.first; i < points.end; i++) {
        Stencil stencil;
        place_point(order, patch, i, &stencil);
        double line[PATCH_HIGHEST_ORDER];
        for (int z = 0; z < order; z++)
            line[z] = mass[i] * stencil.weight[z][2];
        for (int x = 0; x < order; x++) {
            const size_t plane = stencil.first[0] + (size_t)x;
            if (plane < planes.first || plane >= planes.end)
                continue;
            double *cell = cells + (plane * rows + stencil.first[1]) * row + stencil.first[2];
            for (int y = 0; y < order; y++, cell += row) {
                const double share = stencil.weight[x][0] * stencil.weight[y][1];
#pragma omp simd
                for (int z = 0; z < order; z++)
                    cell[z] += share * line[z];
            }
        }
    }
}

/* Threads take planes, not points, so that every cell sums its points in their order. */
double *spread_mass(const Patch *patch, const double *mass)
{
    const Cloud *cloud = &patch->cloud;
    const size_t *size = patch->own.size;
    const size_t parts = cloud->count > THREADS_WORTHWHILE ? 2 * (size_t)omp_get_max_threads() - 1 : 1;
    double *cells = memory_zeroed(size[0] * size[1] * size[2], sizeof *cells);
#pragma omp parallel for schedule(dynamic) if (parts > 1)
    for (size_t part = 0; part < parts; part++) {
        const Span planes = span_share(size[0], part, parts);
        for (size_t r = 0; r < run_count(cloud) && planes.end > planes.first; r++)
            if (patch->run_planes[r].first < planes.end && patch->run_planes[r].end > planes.first)
                WITH_CONSTANT_ORDER(cloud->order, spread_run, patch, points_of_run(cloud, r), mass, planes,
                                    cells);
    }
    return cells;
}

ALWAYS_INLINE void interpolate_run(int order, const Patch *patch, Span points, float *const *values)
{
    const size_t rows = patch->own.size[1], row = patch->own.size[2];
    for (size_t i = points.first; i < points.end; i++) {
        Stencil stencil;
        place_point(order, patch, i, &stencil);
        Fields line[PATCH_HIGHEST_ORDER] = {0}, sum = {0};
        for (int x = 0; x < order; x++) {
            const Fields *cell = patch->fields +
                                 ((stencil.first[0] + (size_t)x) * rows + stencil.first[1]) * row +
                                 stencil.first[2];
            for (int y = 0; y < order; y++, cell += row)
                for (int z = 0; z < order; z++)
                    line[z] += stencil.weight[x][0] * stencil.weight[y][1] * cell[z];
        }
        for (int z = 0; z < order; z++)
            sum += stencil.weight[z][2] * line[z];
        for (int field = 0; field < PATCH_FIELDS; field++)
            if (values[field])
                values[field][i] = sum[field];
    }
}

void patch_interpolate(const Patch *patch, float *const values[PATCH_FIELDS])
{
    const Cloud *cloud = &patch->cloud;
#pragma omp parallel for if (cloud->count > THREADS_WORTHWHILE)
    for (size_t r = 0; r < run_count(cloud); r++)
        WITH_CONSTANT_ORDER(cloud->order, interpolate_run, patch, points_of_run(cloud, r), values);
}
