/* Settles the time stepping of a run: refuses what cannot work, and derives and prints what was not given. */
#pragma once

#include "core/parameters.h"
#include "integrators/integrator.h"

/* Before there are bodies. */
bool plan_check(const Parameters *parameters, Error *error);

/* Once the time of the bodies is known. */
bool plan_check_span(const Parameters *parameters, double start, Error *error);

/* At the peak of a run. */
size_t plan_bytes_per_body(const Parameters *parameters, uint64_t total);

/* Once there are bodies at the time `start`: the solver and the accuracy that the integrator needs. */
bool plan_forces(Parameters *parameters, const Bodies *bodies, double start, Error *error);

/* Once their forces are known. Then parameters->time is complete. */
bool plan_steps(Parameters *parameters, const System *system, double start, Error *error);
