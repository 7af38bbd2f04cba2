/* The leapfrog's loops over this rank's bodies, which run on the GPU while the bodies are settled there. */
#pragma once

#include "integrators/integrator.h"

/* Gives the active bodies new levels, and counts them. Returns their greatest 1 / dt^2. */
double motion_choose_levels(const System *system, const StepRule *rule, Trend *trend,
                            uint64_t population[LEVELS]);

/* Gives this level to the active bodies of at least this mass. */
void motion_deepen(const System *system, double least_mass, int level);

/* Kicks each active body for the duration of its level. */
void motion_kick(const System *system, const double duration[LEVELS]);

void motion_drift(const System *system, double step);
