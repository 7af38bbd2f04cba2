/* FFTW's MPI library is built on the real MPI. In its place, the simulated ranks that have slabs swap their
 * blocks in rounds of pairs. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "mpi/comm.h"
#include "pm/transposition.h"

enum { TAG = 2 };

struct Transposition {
    Mesh *mesh;
};

static size_t planes_of(Span slab) { return slab.end - slab.first; }

Transposition *transposition_create(Mesh *mesh)
{
    mesh->values = memory_allocate(planes_of(mesh->slab) * mesh->side * mesh->row, sizeof *mesh->values);
    Transposition *transposition = memory_allocate(1, sizeof *transposition);
    transposition->mesh = mesh;
    return transposition;
}

void transposition_run(Transposition *transposition)
{
    const Mesh *mesh = transposition->mesh;
    const size_t self = (size_t)comm_rank(), own = planes_of(mesh->slab);
    const size_t holders = (mesh->side + mesh->thickness - 1) / mesh->thickness;
    const size_t row_bytes = mesh->row * sizeof *mesh->values, plane_bytes = own * row_bytes;
    comm_count_collective(mesh->side * plane_bytes);
    char *leaving = memory_allocate(2 * mesh->side, plane_bytes),
         *arriving = leaving + mesh->side * plane_bytes;
    for (size_t x = 0; x < own; x++)
        for (size_t y = 0; y < mesh->side; y++)
            memcpy(leaving + (y * own + x) * row_bytes, mesh_cells(mesh, mesh->slab.first + x, y), row_bytes);
    for (size_t round = 0; round < holders && own; round++) {
        const size_t partner = (holders + round - self) % holders;
        const Span slab = mesh_slab_of(mesh, partner);
        const int bytes = (int)(planes_of(slab) * plane_bytes);
        MPI_Sendrecv(leaving + slab.first * plane_bytes, bytes, MPI_BYTE, (int)partner, TAG,
                     arriving + slab.first * plane_bytes, bytes, MPI_BYTE, (int)partner, TAG, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
    for (size_t rank = 0; rank < holders; rank++) {
        const Span slab = mesh_slab_of(mesh, rank);
        const size_t bytes = planes_of(slab) * row_bytes;
        for (size_t y = 0; y < own; y++)
            memcpy(mesh_cells(mesh, mesh->slab.first + y, slab.first),
                   arriving + slab.first * plane_bytes + y * bytes, bytes);
    }
    free(leaving);
}

void transposition_destroy(Transposition *transposition) { free(transposition); }
