#include "integrators/integrator.h"

#include <string.h>

#include "integrators/leapfrog.h"
#include "integrators/shared_step.h"
#include "mpi/comm.h"

Integrator *integrator_create(const System *system)
{
    Integrator *integrator = system->time->precision == ARITHMETIC_QUAD ? shared_step_create_quad(system)
                             : system->time->integrator == INTEGRATOR_LEAPFROG
                                 ? leapfrog_create(system)
                                 : shared_step_create_double(system);
    integrator->stride.tick = STRIDE_TICKS;
    integrator->effort.body_forces = integrator->body_count = comm_total(system->bodies->count);
    return integrator;
}

void integrator_list_state(Integrator *integrator, Ledger *ledger)
{
    LEDGER_ADD(ledger, "integrator.stride", integrator->stride);
    LEDGER_ADD(ledger, "integrator.effort", integrator->effort);
    LEDGER_ADD(ledger, "integrator.active_level", integrator->active_level);
    integrator->list_state(integrator, ledger);
}

void system_cap_softening(const System *system, const Expansion *expansion, double a)
{
    double lengths[TYPE_COUNT];
    memcpy(lengths, system->physics->softening, sizeof lengths);
    if (expansion_cap_softening(expansion, a, lengths))
        gravity_set_softening(system->gravity, lengths);
}

bool integrator_forces(Integrator *integrator, GravityRequest request, uint64_t active, Error *error)
{
    timers_charge(integrator->system.timers, PHASE_INTEGRATE);
    integrator->active_level = request.level;
    integrator->effort.body_forces += active;
    return gravity_compute(integrator->system.gravity, request, error);
}
