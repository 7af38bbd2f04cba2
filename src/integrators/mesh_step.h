/* The mesh's force changes slowly, so the leapfrog applies it only at both ends of a longer step of all
 * bodies, within which they move under the short range alone (Tuckerman, Berne & Martyna 1992, J. Chem. Phys.
 * 97, 1990). Each function is for just after a request for both ranges. */
#pragma once

#include "integrators/integrator.h"

static inline bool mesh_step_applies(const System *system)
{
    return system->time->adaptive && gravity_long_range(system->gravity).acceleration[0];
}

/* Collective. 1 / the longest step that the mesh's force allows, with the `eta` of a StepRule, when a unit of
 * time moves a body by `drift` times its velocity. */
double mesh_step_rate(const System *system, double eta, double drift);

/* Kicks with the long range, and takes it out of the accelerations. */
void mesh_step_open(const System *system, double duration);

/* Kicks with the long range, for the duration of each body's level. */
void mesh_step_close(const System *system, const double duration[LEVELS]);
