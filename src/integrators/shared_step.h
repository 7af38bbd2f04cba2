/* The integrators in which all bodies take the same step. Their source is in real/. */
#pragma once

#include "integrators/integrator.h"

Integrator *shared_step_create_double(const System *system);
Integrator *shared_step_create_quad(const System *system);

/* The memory that one of them adds to a run. */
size_t shared_step_bytes_per_body_double(IntegratorKind kind);
size_t shared_step_bytes_per_body_quad(IntegratorKind kind);
