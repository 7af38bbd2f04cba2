#include "ic/plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "mpi/comm.h"
#include "mpi/exact_mean.h"

Plan plan_create(const Parameters *parameters)
{
    const Plan plan = {.galaxies = memory_zeroed(parameters->galaxy_count, sizeof(GalaxyPlan)),
                       .count = parameters->galaxy_count,
                       .seed = parameters->seed};
    for (size_t g = 0; g < plan.count; g++)
        plan.galaxies[g].section = &parameters->galaxies[g];
    return plan;
}

void plan_free(Plan *plan)
{
    for (size_t g = 0; g < plan->count; g++) {
        model_free(&plan->galaxies[g].model);
        bodies_destroy(plan->galaxies[g].from_file);
    }
    free(plan->galaxies);
}

/* By bisection in the logarithm, with the bodies' results as scratch space. */
static double half_mass_radius(Bodies *bodies, double mean_mass)
{
    double *radius = bodies->potential, *within = bodies->acceleration[0], outer = 0;
    for (size_t i = 0; i < bodies->count; i++) {
        radius[i] = hypot(hypot(bodies->position[0][i], bodies->position[1][i]), bodies->position[2][i]);
        outer = fmax(outer, radius[i]);
    }
    comm_max(&outer, 1);
    for (double inner = 1e-12 * outer; outer > 1.001 * inner;) {
        const double middle = sqrt(inner) * sqrt(outer);
        for (size_t i = 0; i < bodies->count; i++)
            within[i] = radius[i] <= middle;
        *(exact_mean(within, bodies->mass, (Span){0, bodies->count}) < mean_mass / 2 ? &inner : &outer) =
            middle;
    }
    return outer;
}

bool plan_adopt(GalaxyPlan *galaxy, Bodies *bodies, Error *error)
{
    const Span all = {0, bodies->count};
    const double mean_mass = exact_mean(bodies->mass, NULL, all);
    galaxy->from_file = bodies;
    galaxy->bodies = comm_total(bodies->count);
    galaxy->mass = mean_mass * (double)galaxy->bodies;
    if (mean_mass <= 0)
        return error_input(error,
                           "the bodies of %s have no mass, and so no centre; give it as input.file instead",
                           galaxy->section->file);
    for (int k = 0; k < 6; k++) {
        double *values = k < 3 ? bodies->position[k] : bodies->velocity[k - 3];
        const double centre = exact_mean(values, bodies->mass, all) / mean_mass;
        for (size_t i = 0; i < bodies->count; i++)
            values[i] -= centre;
    }
    galaxy->half_mass_radius = half_mass_radius(bodies, mean_mass);
    return true;
}

static bool build(GalaxyPlan *galaxy, Error *error)
{
    const Galaxy *section = galaxy->section;
    memcpy(galaxy->position, section->position, sizeof galaxy->position);
    memcpy(galaxy->velocity, section->velocity, sizeof galaxy->velocity);
    if (section->model >= MODEL_FILE)
        return true;
    const bool built = model_build(section, &galaxy->model, error);
    galaxy->bodies = section->bodies;
    galaxy->mass = section->mass;
    galaxy->half_mass_radius = section->radius * galaxy->model.components[0].half_mass_radius;
    return built;
}

static bool put_on_orbit(Plan *plan, const Parameters *parameters, Error *error)
{
    GalaxyPlan *first = &plan->galaxies[0], *second = &plan->galaxies[1];
    const double mass = first->mass + second->mass;
    Encounter start;
    if (!orbit_start(parameters, plan->constant * mass, first->half_mass_radius + second->half_mass_radius,
                     &start, error))
        return false;
    for (int k = 0; k < 3; k++) {
        first->position[k] = -second->mass / mass * start.position[k];
        first->velocity[k] = -second->mass / mass * start.velocity[k];
        second->position[k] = first->mass / mass * start.position[k];
        second->velocity[k] = first->mass / mass * start.velocity[k];
    }
    return true;
}

bool plan_complete(Plan *plan, const Parameters *parameters, double constant, Error *error)
{
    plan->constant = constant;
    for (size_t g = 0; g < plan->count; g++)
        if (!build(&plan->galaxies[g], error))
            return false;
    return !parameters_origin_within(parameters, "orbit.") || put_on_orbit(plan, parameters, error);
}

uint64_t plan_body_count(const Plan *plan)
{
    uint64_t total = 0;
    for (size_t g = 0; g < plan->count; g++)
        total += plan->galaxies[g].bodies;
    return total;
}

Encounter plan_encounter(const Plan *plan)
{
    Encounter encounter;
    for (int k = 0; k < 3; k++) {
        encounter.position[k] = plan->galaxies[1].position[k] - plan->galaxies[0].position[k];
        encounter.velocity[k] = plan->galaxies[1].velocity[k] - plan->galaxies[0].velocity[k];
    }
    return encounter;
}

void plan_softening(const Plan *plan, double lengths[TYPE_COUNT])
{
    memset(lengths, 0, TYPE_COUNT * sizeof *lengths);
    for (const GalaxyPlan *galaxy = plan->galaxies; galaxy < plan->galaxies + plan->count; galaxy++) {
        for (size_t c = 0; c < galaxy->model.count; c++) {
            const Component *component = &galaxy->model.components[c];
            const double length = galaxy->section->radius * component->softening;
            if (lengths[component->type] == 0 || length < lengths[component->type])
                lengths[component->type] = length;
        }
    }
}
