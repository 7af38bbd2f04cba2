/* The [galaxy.NAME] sections and their [orbit], worked out as far as they can be without drawing a body. */
#pragma once

#include "core/parameters.h"
#include "ic/model.h"
#include "ic/orbit.h"

/* One galaxy, ready to be drawn or copied. */
typedef struct {
    const Galaxy *section;
    Model model;       /* without components for a file */
    Bodies *from_file; /* or NULL */
    uint64_t bodies;
    double mass, half_mass_radius, position[3], velocity[3];
} GalaxyPlan;

typedef struct {
    GalaxyPlan *galaxies;
    size_t count;
    double constant; /* G */
    uint64_t seed;
} Plan;

/* The caller supplies the bodies of files, and then completes it. */
Plan plan_create(const Parameters *parameters);
void plan_free(Plan *plan);

/* Collective. Takes over the bodies of a galaxy that is read from a file. */
bool plan_adopt(GalaxyPlan *galaxy, Bodies *bodies, Error *error);

/* Builds the models, and puts the first two galaxies on their [orbit] if there is one. */
bool plan_complete(Plan *plan, const Parameters *parameters, double constant, Error *error);

uint64_t plan_body_count(const Plan *plan);

/* Of the first two galaxies. */
Encounter plan_encounter(const Plan *plan);

/* The shortest length that any component of a type asks for, or 0 for a type that none has. */
void plan_softening(const Plan *plan, double lengths[TYPE_COUNT]);
