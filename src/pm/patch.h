/* The box of mesh cells around one rank's points. Mass goes from the points to the patch and on to the slabs,
 * and fields come back the same way, so no point travels. Any points will do, but the patch is small only if
 * they lie together, as in a domain. No result depends on the number of threads. */
#pragma once

#include "core/settings.h"
#include "pm/mesh.h"

enum { PATCH_HIGHEST_ORDER = 8 };

typedef struct {
    const double *position[3]; /* finite; beyond the mesh they wrap */
    size_t count;
    double origin[3], cell; /* the position of cell (0, 0, 0), and the distance to the next */
    int order;              /* the cells that a point reaches on each axis: 2 is cloud-in-cell, 3 TSC */
    Vectors vectors;
} Cloud;

typedef struct Patch Patch;

/* Collective. It serves every mesh of that side, until the points move. */
Patch *patch_create(const Cloud *cloud, const Mesh *mesh);
void patch_destroy(Patch *patch);

/* Collective. Sets each cell to `scale` times the mass in it. */
void patch_assign(const Patch *patch, const double *mass, double scale, Mesh *mesh);

/* Collective. The mesh's values at every point. */
void patch_interpolate(const Patch *patch, const Mesh *mesh, float *values);

/* The factor by which assignment, and again interpolation, weakens so many waves along one axis. */
double patch_window(int order, int64_t waves, size_t side);
