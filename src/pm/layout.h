/* What patch.c, which moves cells between ranks, shares with spread.c and vector/, which join them to points.
 */
#pragma once

#include <stdbool.h>

#include "pm/patch.h"
#include "tree/kernels.h"

/* Cells (low + i) modulo the mesh's side, for i below size. */
typedef struct {
    int64_t low[3];
    size_t size[3];
} Extent;

static inline size_t plane_cells(const Extent *extent) { return extent->size[1] * extent->size[2]; }

/* The doubles from one row or plane of summed masses to the next: an odd number of cache lines. The processor
 * would make a load wait for a store that is a multiple of 4096 bytes away. */
static inline size_t summed_row(const Extent *extent) { return ((extent->size[2] + 7) / 8 | 1) * 8; }
static inline size_t summed_plane(const Extent *extent) { return (extent->size[1] | 1) * summed_row(extent); }

/* A point's cells along z are taken as one vector of this many, whatever the order. */
enum { LINE = PATCH_HIGHEST_ORDER };

/* Consecutive points are taken in runs of this many, which usually reach few planes. */
enum { RUN_POINTS = 256 };

struct Patch {
    Cloud cloud;
    size_t side;
    Extent own, *extents; /* by rank */
    bool folded;          /* the points span more than the mesh, so that each must be wrapped */
    Span *run_planes;     /* those that each run reaches */
    const Kernels *kernels;

    /* The weight of each cell along an axis, in powers of how far the point is past a whole coordinate. */
    float spline[PATCH_HIGHEST_ORDER][LINE];
};

static inline size_t wrap_cell(int64_t cell, size_t side)
{
    const int64_t rest = cell % (int64_t)side;
    return (size_t)(rest < 0 ? rest + (int64_t)side : rest);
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

/* Sets the patch's own extent, its runs' planes and its spline. */
void spread_measure(Patch *patch);

/* As patch_assign and patch_interpolate. `planes` has the cells of each of the patch's planes. */
void spread_mass(const Patch *patch, const double *mass, double scale, float *const *planes);
void spread_interpolate(const Patch *patch, const float *const *planes, float *values);
