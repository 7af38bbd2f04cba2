/* How long a step a body may take. Every function that takes a System or an Integrator is collective. */
#pragma once

#include "integrators/integrator.h"

static inline double acceleration_size(const Bodies *bodies, size_t i)
{
    const double x = bodies->acceleration[0][i], y = bodies->acceleration[1][i],
                 z = bodies->acceleration[2][i];
    return sqrt(x * x + y * y + z * z);
}

Heavies heavies_find(const System *system);

/* Learns where they are now. */
void heavies_update(Heavies *heavies, const System *system);
void heavies_free(Heavies *heavies);

/* Enough of a rule for step_rate2. Not collective. */
StepRule step_rule(const System *system, Heavies heavies);

static inline double step_rate2(const StepRule *rule, const Bodies *bodies, size_t i)
{
    const double a[3] = {bodies->acceleration[0][i], bodies->acceleration[1][i], bodies->acceleration[2][i]};
    return body_rate2(rule, (PhaseSpace){bodies->position, bodies->velocity}, i, bodies->type[i], a);
}

typedef struct {
    double value;
    uint64_t id;
} Extreme;

/* Ties go to the higher ID, so that the order of the bodies does not matter. */
static inline Extreme extreme_greater(Extreme a, Extreme b)
{
    return a.value > b.value || (a.value == b.value && a.id > b.id) ? a : b;
}
#pragma omp declare reduction(greatest:Extreme \
                              : omp_out = extreme_greater(omp_out, omp_in)) initializer(omp_priv = omp_orig)

/* time.min_step, or more if a stride's ticks are too coarse for it. */
static inline double least_step(const Integrator *integrator)
{
    return fmax(integrator->system.time->min_step, ldexp(integrator->stride.length, 2 - TICK_BITS));
}

/* Fails, naming the body whose `urgency` is the greatest of all ranks'. */
bool refuse_short_step(const Integrator *integrator, double step, Extreme urgency, Error *error);

/* A power of two that is safe as time.step, from the forces on all bodies; infinite if there are none. */
double derive_longest_step(const System *system);
