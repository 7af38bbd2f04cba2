/* How long a step a body may take. Every function that takes a System or an Integrator is collective. */
#pragma once

#include "integrators/integrator.h"

static inline double acceleration_size(const Bodies *bodies, size_t i)
{
    const double x = bodies->acceleration[0][i], y = bodies->acceleration[1][i],
                 z = bodies->acceleration[2][i];
    return sqrt(x * x + y * y + z * z);
}

/* 1 / dt^2 for dt = sqrt(2 eta softening / acceleration). Limits combine as rates, which are never infinite.
 */
static inline double acceleration_rate2(double eta, double softening, double acceleration)
{
    return acceleration / (2 * eta * softening);
}

typedef struct {
    double position[3], velocity[3], mass, softening;
} HeavyBody;

/* The few bodies, such as black holes, that far outweigh the rest. They are active in every substep. */
typedef struct {
    double least_mass; /* infinite if there are none */
    HeavyBody *bodies; /* of all ranks */
    size_t count;
} Heavies;

Heavies heavies_find(const System *system);

/* Learns where they are now. */
void heavies_update(Heavies *heavies, const System *system);
void heavies_free(Heavies *heavies);

/* 1 / dt^2 of an active body: from its acceleration, and from its fall towards or its flight past each heavy
 * body. Not collective. */
double step_rate2(const System *system, const Heavies *heavies, size_t i);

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
