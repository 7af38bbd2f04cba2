/* Two meshes, half a cell apart, and piecewise cubic assignment keep aliases small up to the Nyquist wave
 * (Sefusatti et al. 2016, MNRAS 460, 3624). Sums have one order whatever the number of threads. */
#include "analysis/power.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "io/staged_file.h"
#include "mpi/comm.h"
#include "mpi/exact_mean.h"
#include "pm/patch.h"

enum { ASSIGNMENT_ORDER = 4, FEWEST_CELLS = 16 };

/* The modes whose number of waves rounds to one whole number. */
typedef struct {
    double modes, waves, power; /* the last two are sums */
} Shell;

size_t power_mesh_side(const Parameters *parameters, uint64_t bodies)
{
    const MeasureSettings *measure = &parameters->measure;
    if (!measure->power || !parameters->universe.periodic)
        return 0;
    return mesh_quick_side(measure->power_mesh ? measure->power_mesh
                                               : (size_t)fmax(FEWEST_CELLS, round(cbrt((double)bodies))));
}

/* Two meshes of floats, and patches of doubles. */
double power_bytes(size_t side) { return 16 * pow((double)side, 3); }

static Mesh *overdensity_modes(const Snapshot *snapshot, size_t side, double shift, double per_mass)
{
    const Bodies *bodies = snapshot->bodies;
    const double cell = snapshot->header.box_size / (double)side;
    const Cloud cloud = {.position = {bodies->position[0], bodies->position[1], bodies->position[2]},
                         .count = bodies->count,
                         .origin = {shift * cell, shift * cell, shift * cell},
                         .cell = cell,
                         .order = ASSIGNMENT_ORDER};
    Mesh *mesh = mesh_create(side);
    Patch *patch = patch_create(&cloud, mesh);
    patch_assign(patch, bodies->mass, per_mass, mesh);
    patch_destroy(patch);
    mesh_forward(mesh);
    return mesh;
}

/* Along one axis, by a mode's index. */
typedef struct {
    double window;
    double complex phase; /* that brings the shifted mesh back */
} Axis;

static void add_plane(Mesh *const meshes[2], const Axis *axis, size_t y, Shell *shells)
{
    const Mesh *mesh = meshes[0];
    for (size_t x = 0; x < mesh->side; x++) {
        const double across = pow((double)mesh_waves(mesh, x), 2) + pow((double)mesh_waves(mesh, y), 2);
        for (size_t z = 0; z < mesh->modes; z++) {
            const double waves = sqrt(across + (double)(z * z)), twins = z ? 2 : 1;
            const size_t shell = (size_t)(waves + 0.5);
            if (shell >= mesh->side / 2)
                break;
            const double complex mode =
                (mesh_modes(mesh, x, y)[z] +
                 axis[x].phase * axis[y].phase * axis[z].phase * mesh_modes(meshes[1], x, y)[z]) /
                (2 * axis[x].window * axis[y].window * axis[z].window);
            shells[shell].modes += twins;
            shells[shell].waves += twins * waves;
            shells[shell].power += twins * (creal(mode) * creal(mode) + cimag(mode) * cimag(mode));
        }
    }
}

/* side / 2 of them. */
static Shell *sum_shells(Mesh *const meshes[2])
{
    const Mesh *mesh = meshes[0];
    const size_t count = mesh->side / 2, planes = mesh->slab.end - mesh->slab.first;
    Axis *axis = memory_allocate(mesh->side, sizeof *axis);
    for (size_t i = 0; i < mesh->side; i++)
        axis[i] = (Axis){patch_window(ASSIGNMENT_ORDER, mesh_waves(mesh, i), mesh->side),
                         cexp(-I * M_PI * (double)mesh_waves(mesh, i) / (double)mesh->side)};
    Shell *shells = memory_zeroed((planes + 1) * count, sizeof *shells);
#pragma omp parallel for schedule(dynamic)
    for (size_t plane = 0; plane < planes; plane++)
        add_plane(meshes, axis, mesh->slab.first + plane, shells + (plane + 1) * count);
    for (size_t s = count; s < (planes + 1) * count; s++) {
        shells[s % count].modes += shells[s].modes;
        shells[s % count].waves += shells[s].waves;
        shells[s % count].power += shells[s].power;
    }
    comm_sum((double *)shells, 3 * count);
    free(axis);
    return shells;
}

bool power_write(const char *path, const Snapshot *snapshot, size_t side, Error *error)
{
    const Bodies *bodies = snapshot->bodies;
    const double box = snapshot->header.box_size, volume = box * box * box,
                 mass = exact_total(bodies->mass, bodies->count), per_mass = mass > 0 ? 1 / mass : 0;
    const double shot_noise = volume * per_mass * per_mass * (double)comm_total(bodies->count) *
                              exact_mean(bodies->mass, bodies->mass, (Span){0, bodies->count});
    Mesh *const meshes[2] = {overdensity_modes(snapshot, side, 0, per_mass),
                             overdensity_modes(snapshot, side, 0.5, per_mass)};
    Shell *shells = sum_shells(meshes);
    mesh_destroy(meshes[0]);
    mesh_destroy(meshes[1]);
    char *text = memory_printf("time,k,power,modes,shot_noise\n");
    for (const Shell *shell = shells + 1; shell < shells + side / 2; shell++)
        string_append(&text, "%s,%.7g,%.7g,%.0f,%.7g\n", digits_of(snapshot->header.time).text,
                      2 * M_PI / box * shell->waves / shell->modes, volume * shell->power / shell->modes,
                      shell->modes, shot_noise);
    const bool written = staged_write_whole(path, text, strlen(text), error);
    free(text);
    free(shells);
    return written;
}
