/* The box of mesh cells around one rank's points. Mass goes from the points to the patch and on to the slabs,
 * and fields come back the same way, so no point travels. Any points will do, but the patch is small only if
 * they lie together, as in a domain. No result depends on the number of threads. */
#pragma once

#include "pm/mesh.h"

enum { PATCH_HIGHEST_ORDER = 8, PATCH_FIELDS = 4 };

typedef struct {
    const double *position[3]; /* finite; beyond the mesh they wrap */
    size_t count;
    double origin[3], cell; /* the position of cell (0, 0, 0), and the distance to the next */
    int order;              /* the cells that a point reaches on each axis: 2 is cloud-in-cell, 3 TSC */
} Cloud;

typedef struct Patch Patch;

/* Collective. It serves every mesh of that side, until the points move. */
Patch *patch_create(const Cloud *cloud, const Mesh *mesh);
void patch_destroy(Patch *patch);

/* Collective. Sets each cell to `scale` times the mass in it. */
void patch_assign(const Patch *patch, const double *mass, double scale, Mesh *mesh);

/* Collective. Takes the mesh's values as one of the patch's fields. */
void patch_fetch(Patch *patch, const Mesh *mesh, int field);

/* The fetched fields at every point. Those whose `values` are NULL are left out. */
void patch_interpolate(const Patch *patch, float *const values[PATCH_FIELDS]);

/* The factor by which assignment, and again interpolation, weakens so many waves along one axis. */
double patch_window(int order, int64_t waves, size_t side);
