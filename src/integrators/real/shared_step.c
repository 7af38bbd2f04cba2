/* Chooses the length of each shared step, and the method that takes it. */
#include "integrators/shared_step.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/threads.h"
#include "integrators/real/stepper.h"
#include "mpi/comm.h"

/* The step controller of Hairer, Norsett & Wanner (1993, section II.4). */
#define SAFETY 0.9
#define MOST_GROWTH 5.0
#define MOST_SHRINKING 0.2

/* The rest of the stride in equal parts, none longer than wanted, so that no sliver is left at its end. */
static uint64_t ticks_for(Stride stride, double wanted)
{
    const uint64_t left = STRIDE_TICKS - stride.tick;
    const double parts = ceil(ldexp((double)left, -TICK_BITS) * stride.length / wanted - 1e-9);
    return parts > 1 ? left / (uint64_t)parts : left;
}

static real length_of(Stride stride, uint64_t ticks)
{
    return (real)ticks / (real)STRIDE_TICKS * stride.length;
}

/* Leaves the stages of a step that meets the tolerance. */
static bool control_error(Stepper *stepper, uint64_t *ticks, Error *error)
{
    const Stride stride = stepper->base.stride;
    const TimeSettings *time = stepper->base.system.time;
    const double least = least_step(&stepper->base);
    double wanted = stepper->proposal > 0 ? stepper->proposal : stride.length;
    FOR_REAL(runge_kutta_begin)(stepper);
    for (;;) {
        *ticks = ticks_for(stride, wanted);
        const real step = length_of(stride, *ticks);
        if (!FOR_REAL(runge_kutta_try)(stepper, step, error))
            return false;
        const Extreme worst = FOR_REAL(runge_kutta_error)(stepper, step);
        double excess = worst.value / time->tolerance;
        comm_max(&excess, 1);
        const double ideal = (double)step * SAFETY * pow(excess, -1.0 / (stepper->tableau.error_order + 1));
        if (excess <= 1) {
            stepper->proposal = fmax(least, fmin(fmin(ideal, MOST_GROWTH * wanted), time->step));
            return true;
        }
        if (wanted <= least)
            return refuse_short_step(&stepper->base, fmin(ideal, least), worst, error);
        wanted = fmax(least, fmax(ideal, MOST_SHRINKING * (double)step));
    }
}

/* The limits on a step suit the leapfrog. Methods that take one force a step without its symmetry need
 * shorter ones to keep the energy as well. */
static double share_of_limit(IntegratorKind kind)
{
    if (kind == INTEGRATOR_EULER || kind == INTEGRATOR_ADAMS1)
        return 1.0 / 128;
    if (kind == INTEGRATOR_EULER_CROMER)
        return 1.0 / 32;
    return kind >= INTEGRATOR_ADAMS2 && kind <= INTEGRATOR_ADAMS5 ? 1.0 / 4 : 1;
}

/* The step of the body that wants the shortest. */
static bool follow_fastest(Stepper *stepper, uint64_t *ticks, Error *error)
{
    const System *system = &stepper->base.system;
    heavies_update(&stepper->heavies, system);
    const StepRule rule = step_rule(system, stepper->heavies);
    Extreme fastest = {0};
#pragma omp parallel for reduction(greatest : fastest) if (system->bodies->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < system->bodies->count; i++)
        fastest =
            extreme_greater(fastest, (Extreme){step_rate2(&rule, system->bodies, i), system->bodies->id[i]});
    double rate2 = fastest.value;
    comm_max(&rate2, 1);
    const double wanted = share_of_limit(system->time->integrator) / sqrt(rate2);
    if (wanted < least_step(&stepper->base))
        return refuse_short_step(&stepper->base, wanted, fastest, error);
    *ticks = ticks_for(stepper->base.stride, wanted);
    return true;
}

static bool take_step(Stepper *stepper, uint64_t *ticks, Error *error)
{
    const TimeSettings *time = stepper->base.system.time;
    if (time->adaptive && integrator_is_embedded(time->integrator))
        return control_error(stepper, ticks, error) &&
               FOR_REAL(runge_kutta_finish)(stepper, length_of(stepper->base.stride, *ticks), error);
    if (time->adaptive && !follow_fastest(stepper, ticks, error))
        return false;
    const real step = length_of(stepper->base.stride, *ticks);
    if (stepper->adams_order && FOR_REAL(adams_prepare)(stepper, step))
        return FOR_REAL(adams_step)(stepper, step, error);
    FOR_REAL(runge_kutta_begin)(stepper);
    return FOR_REAL(runge_kutta_try)(stepper, step, error) &&
           FOR_REAL(runge_kutta_finish)(stepper, step, error);
}

static bool advance(Integrator *integrator, Error *error)
{
    Stepper *stepper = (Stepper *)integrator;
    const GravityState *forces = gravity_state(integrator->system.gravity);
    stepper->force_error = forces->checks ? fmax(forces->error.p99, integrator->system.physics->accuracy) : 0;
    uint64_t ticks = STRIDE_TICKS;
    if (!take_step(stepper, &ticks, error))
        return false;
    const real step = length_of(integrator->stride, ticks);
    memmove(stepper->past_steps + 1, stepper->past_steps, (MOST_ADAMS_ORDER - 1) * sizeof step);
    stepper->past_steps[0] = step;
    integrator->stride.tick += ticks;
    integrator->effort.steps++;
    integrator->effort.shortest_step = fmin(integrator->effort.shortest_step, (double)step);
    timers_charge(integrator->system.timers, PHASE_INTEGRATE);
    return true;
}

static void list_state(Integrator *integrator, Ledger *ledger)
{
    Stepper *stepper = (Stepper *)integrator;
    LEDGER_ADD(ledger, "stepper.proposal", stepper->proposal);
    LEDGER_ADD(ledger, "stepper.slope_count", stepper->slope_count);
    LEDGER_ADD(ledger, "stepper.past_steps", stepper->past_steps);
}

static void destroy(Integrator *integrator)
{
    Stepper *stepper = (Stepper *)integrator;
    bodies_remove_column(integrator->system.bodies, &stepper->start);
    bodies_remove_column(integrator->system.bodies, &stepper->stages);
    bodies_remove_column(integrator->system.bodies, &stepper->slopes);
    heavies_free(&stepper->heavies);
    free(stepper);
}

static int adams_order_of(IntegratorKind kind)
{
    return kind >= INTEGRATOR_ADAMS1 && kind <= INTEGRATOR_ADAMS5 ? 1 + (int)(kind - INTEGRATOR_ADAMS1) : 0;
}

size_t FOR_REAL(shared_step_bytes_per_body)(IntegratorKind kind)
{
    const size_t stages = FOR_REAL(tableau_of)(kind).stages * sizeof(real[3]);
    return 2 * (sizeof(Start) + stages + adams_order_of(kind) * sizeof(Slope)); /* reordering copies them */
}

Integrator *FOR_REAL(shared_step_create)(const System *system)
{
    Bodies *bodies = system->bodies;
    Stepper *stepper = memory_zeroed(1, sizeof *stepper);
    stepper->base =
        (Integrator){.system = *system, .advance = advance, .list_state = list_state, .destroy = destroy};
    stepper->tableau = FOR_REAL(tableau_of)(system->time->integrator);
    stepper->adams_order = adams_order_of(system->time->integrator);
    stepper->heavies = heavies_find(system);
    bodies_add_column(bodies, "start", sizeof(Start), &stepper->start);
    bodies_add_column(bodies, "stages", stepper->tableau.stages * sizeof *stepper->stages, &stepper->stages);
    if (stepper->adams_order)
        bodies_add_column(bodies, "slopes", stepper->adams_order * sizeof(Slope), &stepper->slopes);
    for (size_t i = 0; i < bodies->count; i++)
        for (int k = 0; k < 3; k++) {
            stepper->start[i].position[k].value = REAL_COLUMNS(bodies)->position[k][i];
            stepper->start[i].velocity[k].value = REAL_COLUMNS(bodies)->velocity[k][i];
        }
    return &stepper->base;
}
