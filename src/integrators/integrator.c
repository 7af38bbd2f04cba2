#include "integrators/integrator.h"

#include "integrators/leapfrog.h"
#include "integrators/shared_step.h"

Integrator *integrator_create(const System *system)
{
    Integrator *integrator = system->time->precision == ARITHMETIC_QUAD ? shared_step_create_quad(system)
                             : system->time->integrator == INTEGRATOR_LEAPFROG
                                 ? leapfrog_create(system)
                                 : shared_step_create_double(system);
    integrator->stride.tick = STRIDE_TICKS;
    integrator->effort.body_forces = system->bodies->count;
    return integrator;
}

bool integrator_forces(Integrator *integrator, GravityRequest request, Error *error)
{
    timers_charge(integrator->system.timers, PHASE_INTEGRATE);
    if (!gravity_compute(integrator->system.gravity, request, error))
        return false;
    integrator->effort.body_forces += gravity_state(integrator->system.gravity)->active_count;
    return true;
}
