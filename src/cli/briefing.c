#include "cli/briefing.h"

#include <inttypes.h>

#include "cli/say.h"
#include "core/quantity.h"
#include "core/vector.h"

static void say_part(const char *name, const char *part, const Component *scaled, Units units)
{
    if (scaled->half_mass_radius == 0) {
        say("%s%s%s: mass %s", name, part ? ", " : "", part ? part : "",
            quantity_shown(scaled->mass, DIMENSION_MASS, units).text);
        return;
    }
    say("%s%s%s: %" PRIu64 " bodies, mass %s, half-mass radius %s, crossing time %s", name, part ? ", " : "",
        part ? part : "", scaled->bodies, quantity_shown(scaled->mass, DIMENSION_MASS, units).text,
        quantity_shown(scaled->half_mass_radius, DIMENSION_LENGTH, units).text,
        quantity_shown(scaled->crossing_time, DIMENSION_TIME, units).text);
}

static void say_galaxy(const GalaxyPlan *galaxy, Units units)
{
    const double length = galaxy->section->radius, attraction = units.constant * galaxy->mass;
    if (galaxy->from_file)
        say_part(galaxy->section->name, NULL,
                 &(Component){.bodies = galaxy->bodies,
                              .mass = galaxy->mass,
                              .half_mass_radius = galaxy->half_mass_radius,
                              .crossing_time = crossing_time(galaxy->half_mass_radius, attraction / 2)},
                 units);
    for (size_t c = 0; c < galaxy->model.count; c++) {
        Component scaled = galaxy->model.components[c];
        scaled.mass *= galaxy->mass;
        scaled.half_mass_radius *= length;
        scaled.crossing_time *= length * sqrt(length / attraction);
        say_part(galaxy->section->name, scaled.name, &scaled, units);
    }
}

static void say_encounter(const Plan *plan, Units units)
{
    const GalaxyPlan *first = &plan->galaxies[0], *second = &plan->galaxies[1];
    const Encounter encounter = plan_encounter(plan);
    const double separation = vector_distance(first->position, second->position);
    if (separation == 0) {
        say("%s and %s start at the same place; an [orbit] or a position would part them",
            first->section->name, second->section->name);
        return;
    }
    say("%s and %s start %s apart, at a relative speed of %s", first->section->name, second->section->name,
        quantity_shown(separation, DIMENSION_LENGTH, units).text,
        quantity_shown(vector_distance(first->velocity, second->velocity), DIMENSION_SPEED, units).text);
    const Approach approach = orbit_approach(&encounter, units.constant * (first->mass + second->mass));
    say("As point masses: eccentricity %.4f, pericentre %s at time %s", approach.eccentricity,
        quantity_shown(approach.pericentre > 1e-12 * separation ? approach.pericentre : 0, DIMENSION_LENGTH,
                       units)
            .text,
        quantity_shown(approach.time, DIMENSION_TIME, units).text);
    if (separation < first->half_mass_radius + second->half_mass_radius)
        say("They overlap from the start, so their real orbit will be far from that");
}

void say_briefing(const Plan *plan, Units units)
{
    for (size_t g = 0; g < plan->count; g++)
        say_galaxy(&plan->galaxies[g], units);
    if (plan->count > 1)
        say_encounter(plan, units);
    const double bytes = (double)plan_body_count(plan) * RUN_BYTES_PER_BODY;
    say("A run needs about %.3g %s of memory for its bodies, over all ranks",
        bytes / (bytes < 1e9 ? 1e6 : 1e9), bytes < 1e9 ? "MB" : "GB");
}
