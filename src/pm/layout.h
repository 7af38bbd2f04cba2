/* What patch.c, which moves cells between ranks, shares with spread.c, which joins them to the points. */
#pragma once

#include <stdbool.h>

#include "pm/patch.h"

/* Cells (low + i) modulo the mesh's side, for i below size. */
typedef struct {
    int64_t low[3];
    size_t size[3];
} Extent;

typedef float Fields __attribute__((vector_size(PATCH_FIELDS * sizeof(float))));

/* Consecutive points are taken in runs of this many, which usually reach few planes. */
enum { RUN_POINTS = 256 };

struct Patch {
    Cloud cloud;
    size_t side;
    Extent own, *extents; /* by rank */
    bool folded;          /* the points span more than the mesh, so that each must be wrapped */
    Span *run_planes;     /* those that each run reaches */
    Fields *fields;
};

static inline size_t wrap_cell(int64_t cell, size_t side)
{
    const int64_t rest = cell % (int64_t)side;
    return (size_t)(rest < 0 ? rest + (int64_t)side : rest);
}

/* Sets the patch's own extent and its runs' planes. */
void spread_measure(Patch *patch);

/* The mass in each cell of the patch, for the caller to free. Floats would lose light bodies in full cells.
 */
double *spread_mass(const Patch *patch, const double *mass);
