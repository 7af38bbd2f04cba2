/* Forces are differentiated in Fourier space and interpolated as the mass was assigned, so that they conserve
 * momentum and no body pushes itself. */
#include "pm/long_range.h"

#include <math.h>
#include <stdlib.h>

#include "core/memory.h"

struct LongRangeMesh {
    Mesh *potential, *work;
    double split_scale;
    double smoothing;  /* the square of r_s, less what open_green holds already */
    float *open_green; /* for each mode of this rank; NULL in a periodic box */
};

/* 1 / r cannot be sampled, and a smooth function has a kink where it turns round. So half of the smoothing
 * comes before the samples, and half afterwards. */
static float *transform_open_green(Mesh *mesh, double smoothing)
{
    const double scale = 0.5 / sqrt(smoothing);
#pragma omp parallel for
    for (size_t x = mesh->slab.first; x < mesh->slab.end; x++)
        for (size_t y = 0; y < mesh->side; y++)
            for (size_t z = 0; z < mesh->side; z++) {
                const int64_t i = mesh_waves(mesh, x), j = mesh_waves(mesh, y), k = mesh_waves(mesh, z);
                const double r = sqrt((double)(i * i + j * j + k * k));
                mesh_cells(mesh, x, y)[z] = (float)(r > 0 ? erf(scale * r) / r : M_2_SQRTPI * scale);
            }
    mesh_forward(mesh);
    float *green =
        memory_allocate((mesh->slab.end - mesh->slab.first) * mesh->side * mesh->modes, sizeof *green);
    float *next = green;
    for (size_t y = mesh->slab.first; y < mesh->slab.end; y++)
        for (size_t x = 0; x < mesh->side; x++)
            for (size_t z = 0; z < mesh->modes; z++)
                *next++ = crealf(mesh_modes(mesh, x, y)[z]);
    return green;
}

LongRangeMesh *long_range_create(size_t side, bool periodic, double split_scale)
{
    LongRangeMesh *mesh = memory_zeroed(1, sizeof *mesh);
    mesh->potential = mesh_create(periodic ? side : 2 * side);
    mesh->work = mesh_create(mesh->potential->side);
    mesh->split_scale = split_scale;
    mesh->smoothing = split_scale * split_scale / (periodic ? 1 : 2);
    if (!periodic)
        mesh->open_green = transform_open_green(mesh->work, mesh->smoothing);
    return mesh;
}

void long_range_destroy(LongRangeMesh *mesh)
{
    if (!mesh)
        return;
    mesh_destroy(mesh->potential);
    mesh_destroy(mesh->work);
    free(mesh->open_green);
    free(mesh);
}

/* By a mode's index along any axis. */
typedef struct {
    float *wavenumber;
    float *filter; /* the smoothing, over the windows of assignment and interpolation */
} Axis;

static Axis axis_create(const LongRangeMesh *mesh, int order)
{
    const size_t side = mesh->potential->side;
    const Axis axis = {memory_allocate(side, sizeof(float)), memory_allocate(side, sizeof(float))};
    for (size_t index = 0; index < side; index++) {
        const int64_t waves = mesh_waves(mesh->potential, index);
        const double k = 2 * M_PI * (double)waves / (double)side, window = patch_window(order, waves, side);
        const double filter = exp(-k * k * mesh->smoothing) / (window * window);
        axis.wavenumber[index] = (float)k;
        /* The shortest wave has no direction, and products of tiny factors would be slow subnormals. */
        axis.filter[index] = 2 * index == side || filter < 1e-8 ? 0 : (float)filter;
    }
    return axis;
}

/* In a periodic box, the constant term cancels the mean of the short range's potential. */
static void apply_green(const LongRangeMesh *mesh, const Axis *axis)
{
    const Mesh *density = mesh->potential;
    const float per_cell = (float)pow((double)density->side, -3), *k = axis->wavenumber;
    const float constant = (float)(-4 * M_PI * mesh->split_scale * mesh->split_scale);
#pragma omp parallel for
    for (size_t y = density->slab.first; y < density->slab.end; y++)
        for (size_t x = 0; x < density->side; x++) {
            float complex *modes = mesh_modes(density, x, y);
            const size_t row = ((y - density->slab.first) * density->side + x) * density->modes;
            const float across = -per_cell * axis->filter[x] * axis->filter[y];
            for (size_t z = 0; z < density->modes; z++) {
                const float k2 = k[x] * k[x] + k[y] * k[y] + k[z] * k[z];
                const float green = mesh->open_green ? mesh->open_green[row + z]
                                    : k2 > 0         ? (float)(4 * M_PI) / k2
                                                     : constant;
                modes[z] *= across * axis->filter[z] * green;
            }
        }
}

/* The modes of one component of the acceleration. */
static void differentiate(const Mesh *potential, const Axis *axis, int along, const Mesh *out)
{
#pragma omp parallel for
    for (size_t y = potential->slab.first; y < potential->slab.end; y++)
        for (size_t x = 0; x < potential->side; x++) {
            const float *from = (const float *)mesh_modes(potential, x, y);
            float *to = (float *)mesh_modes(out, x, y);
            const float across = axis->wavenumber[along == 0 ? x : y];
            for (size_t z = 0; z < potential->modes; z++) {
                const float k = along == 2 ? axis->wavenumber[z] : across;
                to[2 * z] = k * from[2 * z + 1];
                to[2 * z + 1] = -k * from[2 * z];
            }
        }
}

void long_range_compute(LongRangeMesh *mesh, const Cloud *cloud, const double *mass, double per_mass,
                        float *const fields[LONG_FIELDS])
{
    const Axis axis = axis_create(mesh, cloud->order);
    Patch *patch = patch_create(cloud, mesh->potential);
    patch_assign(patch, mass, per_mass, mesh->potential);
    mesh_forward(mesh->potential);
    apply_green(mesh, &axis);
    for (int k = 0; k < 3; k++) {
        differentiate(mesh->potential, &axis, k, mesh->work);
        mesh_backward(mesh->work);
        patch_interpolate(patch, mesh->work, fields[k]);
    }
    mesh_backward(mesh->potential);
    patch_interpolate(patch, mesh->potential, fields[LONG_POTENTIAL]);
    patch_destroy(patch);
    free(axis.wavenumber);
    free(axis.filter);
}
