/* FFTW's MPI library is built on the real MPI. In its place, the simulated ranks swap the mesh's blocks with
 * one message for each pair that has a slab. */
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "mpi/comm.h"
#include "mpi/transfer.h"
#include "pm/transposition.h"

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
    const size_t ranks = (size_t)comm_size(), self = (size_t)comm_rank(), own = planes_of(mesh->slab);
    const size_t row_bytes = mesh->row * sizeof *mesh->values, slab_bytes = own * mesh->side * row_bytes;
    char *leaving = memory_allocate(2, slab_bytes), *arriving = leaving + slab_bytes;
    for (size_t x = 0; x < own; x++)
        for (size_t y = 0; y < mesh->side; y++)
            memcpy(leaving + (y * own + x) * row_bytes, mesh_cells(mesh, mesh->slab.first + x, y), row_bytes);
    Parcel *outgoing = memory_zeroed(2 * ranks, sizeof *outgoing), *incoming = outgoing + ranks;
    for (size_t rank = 0; rank < ranks; rank++) {
        const Span slab = mesh_slab_of(mesh, rank);
        const size_t offset = slab.first * own * row_bytes, bytes = planes_of(slab) * own * row_bytes;
        outgoing[rank] = (Parcel){leaving + offset, rank == self ? 0 : bytes};
        incoming[rank] = (Parcel){(rank == self ? leaving : arriving) + offset, outgoing[rank].bytes};
    }
    transfer_finish(transfer_start(outgoing, incoming));
    for (size_t rank = 0; rank < ranks; rank++) {
        const Span slab = mesh_slab_of(mesh, rank);
        const size_t bytes = planes_of(slab) * row_bytes;
        for (size_t y = 0; y < own && bytes; y++)
            memcpy(mesh_cells(mesh, mesh->slab.first + y, slab.first),
                   (char *)incoming[rank].data + y * bytes, bytes);
    }
    free(outgoing);
    free(leaving);
}

void transposition_destroy(Transposition *transposition) { free(transposition); }
