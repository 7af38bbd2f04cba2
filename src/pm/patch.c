#include "pm/patch.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "mpi/comm.h"
#include "mpi/transfer.h"
#include "pm/layout.h"

Patch *patch_create(const Cloud *cloud, const Mesh *mesh)
{
    Patch *patch = memory_allocate(1, sizeof *patch);
    *patch = (Patch){.cloud = *cloud,
                     .side = mesh->side,
                     .kernels = kernels_choose(cloud->vectors),
                     .extents = memory_allocate((size_t)comm_size(), sizeof(Extent))};
    spread_measure(patch);
    comm_gather_one(&patch->own, patch->extents, sizeof patch->own);
    return patch;
}

void patch_destroy(Patch *patch)
{
    free(patch->extents);
    free(patch->run_planes);
    free(patch);
}

/* A plane of some rank's patch, on its way to or from the slab that it lies in. */
typedef struct {
    const Extent *extent;
    size_t plane; /* of the patch */
    size_t x;     /* of the mesh */
    float *values;
} Sheet;

/* One end of the messages between patches and slabs. */
typedef struct {
    Sheet *sheets;
    size_t count, capacity;
    Parcel *parcels; /* by rank */
} Side;

/* The first plane of the extent that lies on this one of the mesh. Others follow at every `side`. */
static size_t first_plane_on(const Extent *extent, size_t x, size_t side)
{
    return wrap_cell((int64_t)x - extent->low[0], side);
}

/* The planes of the extent that lie in the slab make one parcel, which is allocated unless it has been. */
static void list_sheets(Side *list, const Extent *extent, Span slab, size_t side, Parcel *parcel)
{
    const size_t first = list->count;
    for (size_t x = slab.first; x < slab.end; x++)
        for (size_t plane = first_plane_on(extent, x, side); plane < extent->size[0]; plane += side) {
            list->sheets = memory_reserve(list->sheets, &list->capacity, list->count + 1, sizeof(Sheet));
            list->sheets[list->count++] = (Sheet){extent, plane, x, NULL};
        }
    parcel->bytes = (list->count - first) * plane_cells(extent) * sizeof(float);
    if (parcel->bytes && !parcel->data)
        parcel->data = memory_allocate(parcel->bytes, 1);
    for (size_t s = first; s < list->count; s++)
        list->sheets[s].values = (float *)parcel->data + (s - first) * plane_cells(extent);
}

/* This rank's patch and its slab, which share the parcel between them. */
typedef struct {
    Side patch, slab;
    float **planes; /* the values of the patch's sheets, in its own order */
} Route;

static Route route_create(const Patch *patch, const Mesh *mesh)
{
    const size_t ranks = (size_t)comm_size(), self = (size_t)comm_rank();
    Route route = {.patch.parcels = memory_zeroed(ranks, sizeof(Parcel)),
                   .slab.parcels = memory_zeroed(ranks, sizeof(Parcel))};
    for (size_t rank = 0; rank < ranks; rank++) {
        Parcel *parcel = &route.patch.parcels[rank];
        list_sheets(&route.patch, &patch->own, mesh_slab_of(mesh, rank), mesh->side, parcel);
        list_sheets(&route.slab, &patch->extents[rank], mesh->slab, mesh->side,
                    rank == self ? parcel : &route.slab.parcels[rank]);
    }
    route.patch.parcels[self].bytes = 0;
    route.planes = memory_allocate(route.patch.count, sizeof *route.planes);
    for (size_t s = 0; s < route.patch.count; s++)
        route.planes[route.patch.sheets[s].plane] = route.patch.sheets[s].values;
    return route;
}

static void route_free(const Route *route)
{
    for (int rank = 0; rank < comm_size(); rank++) {
        free(route->patch.parcels[rank].data);
        free(route->slab.parcels[rank].data);
    }
    free(route->patch.parcels);
    free(route->patch.sheets);
    free(route->slab.parcels);
    free(route->slab.sheets);
    free((void *)route->planes);
}

/* Adds the sheet to the mesh, or fills it from there. */
static void meet_mesh(const Sheet *sheet, const Mesh *mesh, bool add)
{
    const Extent *extent = sheet->extent;
    const size_t side = mesh->side, first_z = wrap_cell(extent->low[2], side);
    float *values = sheet->values;
    for (size_t row = 0; row < extent->size[1]; row++) {
        float *cells = mesh_cells(mesh, sheet->x, wrap_cell(extent->low[1] + (int64_t)row, side));
        for (size_t left = extent->size[2], z = first_z; left; z = 0) {
            const size_t count = left < side - z ? left : side - z;
            if (add)
                for (size_t c = 0; c < count; c++)
                    cells[z + c] += values[c];
            else
                memcpy(values, cells + z, count * sizeof *values);
            values += count;
            left -= count;
        }
    }
}

void patch_assign(const Patch *patch, const double *mass, double scale, Mesh *mesh)
{
    const Route route = route_create(patch, mesh);
    spread_mass(patch, mass, scale, route.planes);
    transfer_finish(transfer_start(route.patch.parcels, route.slab.parcels));
#pragma omp parallel for
    for (size_t x = mesh->slab.first; x < mesh->slab.end; x++) {
        memset(mesh_cells(mesh, x, 0), 0, mesh->side * mesh->row * sizeof(float));
        for (size_t s = 0; s < route.slab.count; s++)
            if (route.slab.sheets[s].x == x)
                meet_mesh(&route.slab.sheets[s], mesh, true);
    }
    route_free(&route);
}

void patch_interpolate(const Patch *patch, const Mesh *mesh, float *values)
{
    const Route route = route_create(patch, mesh);
#pragma omp parallel for
    for (size_t s = 0; s < route.slab.count; s++)
        meet_mesh(&route.slab.sheets[s], mesh, false);
    transfer_finish(transfer_start(route.slab.parcels, route.patch.parcels));
    spread_interpolate(patch, (const float *const *)route.planes, values);
    route_free(&route);
}
