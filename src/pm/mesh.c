/* Threads take whole planes, each with the same plan. FFTW's own threaded plans round differently on
 * different numbers of threads. */
#include "pm/mesh.h"

#include <fftw3.h>
#include <stdlib.h>

#include "core/memory.h"
#include "mpi/comm.h"
#include "pm/transposition.h"

/* Of one plane: across y and z, and then along x once that is the plane's first axis. */
struct Transforms {
    fftwf_plan forward_across, forward_along, backward_along, backward_across;
};

size_t mesh_quick_side(size_t cells)
{
    for (size_t side = cells < 2 ? 2 : cells + cells % 2;; side += 2) {
        size_t rest = side;
        for (size_t factor = 2; factor <= 5; factor++)
            while (rest % factor == 0)
                rest /= factor;
        if (rest == 1)
            return side;
    }
}

static Transforms plan_transforms(const Mesh *mesh)
{
    const int side = (int)mesh->side, modes = (int)mesh->modes, sides[2] = {side, side};
    const int real_shape[2] = {side, (int)mesh->row}, shape[2] = {side, (int)mesh->row / 2};
    float *plane = memory_allocate(mesh->side * mesh->row, sizeof *plane);
    fftwf_complex *waves = (fftwf_complex *)plane;
    const Transforms transforms = {
        fftwf_plan_many_dft_r2c(2, sides, 1, plane, real_shape, 1, 0, waves, shape, 1, 0, FFTW_ESTIMATE),
        fftwf_plan_many_dft(1, sides, modes, waves, NULL, shape[1], 1, waves, NULL, shape[1], 1, FFTW_FORWARD,
                            FFTW_ESTIMATE),
        fftwf_plan_many_dft(1, sides, modes, waves, NULL, shape[1], 1, waves, NULL, shape[1], 1,
                            FFTW_BACKWARD, FFTW_ESTIMATE),
        fftwf_plan_many_dft_c2r(2, sides, 1, waves, shape, 1, 0, plane, real_shape, 1, 0, FFTW_ESTIMATE)};
    free(plane);
    return transforms;
}

Mesh *mesh_create(size_t side)
{
    const size_t ranks = (size_t)comm_size(), modes = side / 2 + 1;
    Mesh *mesh = memory_allocate(1, sizeof *mesh);
    /* A plan serves only planes that are aligned as its own. */
    *mesh = (Mesh){.side = side,
                   .modes = modes,
                   .row = (2 * modes + 3) / 4 * 4,
                   .thickness = (side + ranks - 1) / ranks};
    mesh->slab = mesh_slab_of(mesh, (size_t)comm_rank());
    mesh->transforms = memory_allocate(1, sizeof *mesh->transforms);
    *mesh->transforms = plan_transforms(mesh);
    mesh->transposition = transposition_create(mesh);
    return mesh;
}

void mesh_destroy(Mesh *mesh)
{
    if (!mesh)
        return;
    transposition_destroy(mesh->transposition);
    fftwf_destroy_plan(mesh->transforms->forward_across);
    fftwf_destroy_plan(mesh->transforms->forward_along);
    fftwf_destroy_plan(mesh->transforms->backward_along);
    fftwf_destroy_plan(mesh->transforms->backward_across);
    free(mesh->transforms);
    free(mesh->values);
    free(mesh);
}

static void transform_along(const Mesh *mesh, fftwf_plan plan)
{
#pragma omp parallel for
    for (size_t y = mesh->slab.first; y < mesh->slab.end; y++)
        fftwf_execute_dft(plan, mesh_modes(mesh, 0, y), mesh_modes(mesh, 0, y));
}

void mesh_forward(Mesh *mesh)
{
#pragma omp parallel for
    for (size_t x = mesh->slab.first; x < mesh->slab.end; x++) {
        float *plane = mesh_cells(mesh, x, 0);
        fftwf_execute_dft_r2c(mesh->transforms->forward_across, plane, (fftwf_complex *)plane);
    }
    transposition_run(mesh->transposition);
    transform_along(mesh, mesh->transforms->forward_along);
}

void mesh_backward(Mesh *mesh)
{
    transform_along(mesh, mesh->transforms->backward_along);
    transposition_run(mesh->transposition);
#pragma omp parallel for
    for (size_t x = mesh->slab.first; x < mesh->slab.end; x++) {
        float *plane = mesh_cells(mesh, x, 0);
        fftwf_execute_dft_c2r(mesh->transforms->backward_across, (fftwf_complex *)plane, plane);
    }
}
