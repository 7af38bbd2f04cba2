#include "gravity/mesh_forces.h"

#include <math.h>

/* Of the accuracy, for the polynomials of a pair. */
#define FIT_ERROR 0.2

/* Beyond that, the rounding of floats is all the error that is left. */
#define SHARPENING 0.2
#define SHARPEST_ACCURACY 1e-6

void mesh_forces_start(MeshForces *forces, const GravitySettings *settings, size_t side, Bodies *bodies)
{
    static const char *const names[LONG_FIELDS] = {"long_range_x", "long_range_y", "long_range_z",
                                                   "long_range_potential"};
    *forces = (MeshForces){.settings = *settings, .side = side, .sharpness = 1};
    for (int k = 0; k < LONG_FIELDS; k++)
        bodies_add_column(bodies, names[k], sizeof(float), &forces->field[k]);
}

void mesh_forces_stop(MeshForces *forces, Bodies *bodies)
{
    for (int k = 0; k < LONG_FIELDS; k++)
        bodies_remove_column(bodies, &forces->field[k]);
    long_range_destroy(forces->mesh);
}

void mesh_forces_compute(MeshForces *forces, const Bodies *bodies, const Box *bounds, double total_mass)
{
    const GravitySettings *settings = &forces->settings;
    const bool periodic = settings->box > 0;
    const Division division = forces->division =
        division_choose(settings, forces->side, settings->accuracy * forces->sharpness, box_extent(bounds),
                        forces->division.cell);
    if (forces->mesh_scale != division.split_scale) {
        long_range_destroy(forces->mesh);
        forces->mesh = long_range_create(forces->side, periodic, division.split_scale);
        forces->mesh_scale = division.split_scale;
    }
    Cloud cloud = {.count = bodies->count,
                   .cell = division.cell,
                   .order = (int)division.order,
                   .vectors = settings->vectors};
    for (int k = 0; k < 3; k++) {
        cloud.position[k] = bodies->position[k];
        cloud.origin[k] = periodic ? 0 : bounds->low[k];
    }
    long_range_compute(forces->mesh, &cloud, bodies->mass, total_mass > 0 ? 1 / total_mass : 0,
                       forces->field);
    forces->unit = settings->constant * total_mass / division.cell / division.cell;
}

void mesh_forces_add(const MeshForces *forces, const Sinks *sinks, double times)
{
    const Bodies *bodies = sinks->bodies;
    const double unit = times * forces->unit, potential_unit = unit * forces->division.cell;
#pragma omp parallel for if (sinks->count > THREADS_WORTHWHILE)
    for (size_t s = 0; s < sinks->count; s++) {
        const uint32_t i = sinks->index[s];
        for (int k = 0; k < 3; k++)
            bodies->acceleration[k][i] += unit * forces->field[k][i];
        bodies->potential[i] += potential_unit * forces->field[LONG_POTENTIAL][i];
    }
}

void mesh_forces_split(const MeshForces *forces, const Box *bounds, Method *method)
{
    const Division *division = &forces->division;
    RangeSplit *split = &method->split;
    const double extent = division->cutoff / (2 * division->split_scale),
                 cell = division->cell * method->length_scale;
    split_fit(split, extent, FIT_ERROR * division->accuracy);
    split->scale = (float)(0.5 / (division->split_scale * cell));
    split->cutoff = (float)(division->cutoff * cell);
    split->period = forces->settings.box * method->length_scale;
    for (int k = 0; k < 3; k++) {
        split->low[k] = bounds->low[k] * method->length_scale;
        split->high[k] = bounds->high[k] * method->length_scale;
    }
}

bool mesh_forces_sharpen(MeshForces *forces)
{
    if (forces->sharpness * forces->settings.accuracy < SHARPEST_ACCURACY)
        return false;
    forces->sharpness *= SHARPENING;
    return true;
}

void mesh_forces_list_state(MeshForces *forces, Ledger *ledger)
{
    LEDGER_ADD(ledger, "mesh.sharpness", forces->sharpness);
    LEDGER_ADD(ledger, "mesh.division", forces->division);
    LEDGER_ADD(ledger, "mesh.unit", forces->unit);
}
