#include "pm/transposition.h"

#include <fftw3-mpi.h>
#include <stdlib.h>

#include "core/memory.h"
#include "mpi/comm.h"

struct Transposition {
    fftwf_plan plan;
    size_t bytes; /* of this rank's slab */
};

Transposition *transposition_create(Mesh *mesh)
{
    fftwf_mpi_init();
    const ptrdiff_t side = (ptrdiff_t)mesh->side, row = (ptrdiff_t)mesh->row,
                    thickness = (ptrdiff_t)mesh->thickness;
    ptrdiff_t unused[4];
    const ptrdiff_t room =
        fftwf_mpi_local_size_many_transposed(2, (ptrdiff_t[]){side, side}, row, thickness, thickness,
                                             MPI_COMM_WORLD, unused, unused + 1, unused + 2, unused + 3);
    mesh->values = memory_allocate((size_t)room, sizeof *mesh->values);
    Transposition *transposition = memory_allocate(1, sizeof *transposition);
    *transposition =
        (Transposition){fftwf_mpi_plan_many_transpose(side, side, row, thickness, thickness, mesh->values,
                                                      mesh->values, MPI_COMM_WORLD, FFTW_ESTIMATE),
                        (mesh->slab.end - mesh->slab.first) * mesh->side * mesh->row * sizeof *mesh->values};
    return transposition;
}

void transposition_run(Transposition *transposition)
{
    comm_count_collective(transposition->bytes);
    fftwf_execute(transposition->plan);
}

void transposition_destroy(Transposition *transposition)
{
    fftwf_destroy_plan(transposition->plan);
    free(transposition);
}
