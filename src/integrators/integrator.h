/* Advances the bodies through a stride: a stretch of time, no longer than time.step, at both ends of which
 * they are synchronised and all their forces are known. Every function is collective. */
#pragma once

#include <math.h>

#include "core/expansion.h"
#include "gravity/gravity.h"
#include "integrators/body_step.h"

typedef struct {
    const TimeSettings *time; /* with nothing left to derive */
    const GravitySettings *physics;
    Bodies *bodies;
    Gravity *gravity;
    Timers *timers;
} System;

#define STRIDE_TICKS (UINT64_C(1) << TICK_BITS)

typedef struct {
    double length;
    uint64_t tick;
} Stride;

typedef struct {
    uint64_t steps;       /* that ended with all bodies synchronised */
    uint64_t body_forces; /* over all ranks */
    double shortest_step; /* in the latest stride */
} Effort;

/* Where a stride lies in an expanding universe. Its length is then in ln a, positions are comoving, and the
 * bodies' velocities are the momenta a^2 dx/dt. Only the leapfrog follows it. */
typedef struct {
    const Expansion *expansion; /* NULL in static space */
    double from;                /* the scale factor at which the stride begins */
    double to;                  /* where it ends and the softening is capped anew; 0 to keep that */
} Epoch;

typedef struct Integrator Integrator;
struct Integrator {
    System system;
    Stride stride;
    Epoch epoch; /* its owner sets this for each substep */
    Effort effort;
    uint64_t body_count; /* over all ranks */
    int active_level;    /* of the latest request for forces */

    /* Its owner sets this if it calls gravity_fetch before reading the bodies, which may then stay on
     * a GPU. */
    bool may_reside;

    /* Takes the next substep of the stride. */
    bool (*advance)(Integrator *integrator, Error *error);
    void (*list_state)(Integrator *integrator, Ledger *ledger);
    void (*destroy)(Integrator *integrator);
};

/* The forces on all bodies must be known before the first stride. */
Integrator *integrator_create(const System *system);

/* Between any two substeps. */
void integrator_list_state(Integrator *integrator, Ledger *ledger);

static inline void integrator_begin_stride(Integrator *integrator, double length)
{
    integrator->stride = (Stride){.length = length};
    integrator->effort.shortest_step = length;
}

static inline bool integrator_arrived(const Integrator *integrator)
{
    return integrator->stride.tick == STRIDE_TICKS;
}

static inline double stride_elapsed(Stride stride)
{
    return ldexp((double)stride.tick, -TICK_BITS) * stride.length;
}

static inline bool integrator_is_embedded(IntegratorKind kind)
{
    return kind >= INTEGRATOR_CASH_KARP && kind <= INTEGRATOR_FEHLBERG;
}

/* Gives gravity the softening of the scale factor a, where the expansion has a cap. */
void system_cap_softening(const System *system, const Expansion *expansion, double a);

/* For the integrators themselves: gravity_compute, timed, for `active` bodies over all ranks. */
bool integrator_forces(Integrator *integrator, GravityRequest request, uint64_t active, Error *error);
