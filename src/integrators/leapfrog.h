/* Kick-drift-kick leapfrog, in which each body's step is the stride halved as often as it needs. */
#pragma once

#include "integrators/integrator.h"

Integrator *leapfrog_create(const System *system);
