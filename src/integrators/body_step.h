/* The leapfrog's rules for one body, which the processor and a GPU share. */
#pragma once

#include <math.h>

#include "core/bits.h"
#include "core/bodies.h"
#include "integrators/trend.h"

/* Time within a stride is a whole number of ticks, and a body of the last level steps by one. */
enum { TICK_BITS = 60, LEVELS = TICK_BITS + 1 };

/* 1 / dt^2 for dt = sqrt(2 eta softening / acceleration). Limits combine as rates, which are
 * never infinite. */
static inline double acceleration_rate2(double eta, double softening, double acceleration)
{
    return acceleration / (2 * eta * softening);
}

enum { MOST_HEAVIES = 256 };

typedef struct {
    double position[3], velocity[3], mass, softening;
} HeavyBody;

/* The few bodies, such as black holes, that far outweigh the rest. They are active in every substep. */
typedef struct {
    double least_mass; /* infinite if there are none */
    HeavyBody *bodies; /* of all ranks */
    size_t count;
} Heavies;

typedef struct StepRule {
    double eta, constant, softening[TYPE_COUNT];
    Heavies heavies;

    /* For choosing levels. */
    double unit, stride; /* time.step, and the stride in that unit */
    double per_stride_before;
    double per_acceleration[TYPE_COUNT];
    int lowest; /* a body may take a longer step only where that step's own boundaries fall */
} StepRule;

/* Where bodies are, as columns. */
typedef struct {
    double *const *position, *const *velocity;
} PhaseSpace;

static inline HeavyBody heavy_body(PhaseSpace bodies, size_t i, double mass, double softening)
{
    return (HeavyBody){{bodies.position[0][i], bodies.position[1][i], bodies.position[2][i]},
                       {bodies.velocity[0][i], bodies.velocity[1][i], bodies.velocity[2][i]},
                       mass,
                       softening};
}

/* 1 / dt^2 from the fall of body i towards each heavy body, or its flight past it. */
static inline double encounter_rate2(const StepRule *rule, PhaseSpace bodies, size_t i, double softening)
{
    double encounter = 0;
    for (size_t h = 0; h < rule->heavies.count; h++) {
        const HeavyBody *heavy = &rule->heavies.bodies[h];
        double r2 = 0, v2 = 0;
        for (int k = 0; k < 3; k++) {
            const double x = bodies.position[k][i] - heavy->position[k];
            const double v = bodies.velocity[k][i] - heavy->velocity[k];
            r2 += x * x;
            v2 += v * v;
        }
        if (r2 == 0 && v2 == 0) /* itself */
            continue;
        const double core = softening > heavy->softening ? softening : heavy->softening;
        const double u2 = 1 / (r2 + core * core), depth = rule->constant * heavy->mass * sqrt(u2);
        /* The speed counts for less as the deflection, depth / v2, becomes negligible. */
        const double rate2 = u2 * (depth + v2 * depth / (4 * depth + 0.04 * v2));
        encounter = rate2 > encounter ? rate2 : encounter;
    }
    return encounter / (2 * rule->eta);
}

/* The greater of that and what its acceleration wants. */
static inline double joint_rate2(double eta, double softening, const double a[3], double encounter)
{
    const double own = acceleration_rate2(eta, softening, sqrt(a[0] * a[0] + a[1] * a[1] + a[2] * a[2]));
    return own > encounter ? own : encounter;
}

static inline double body_rate2(const StepRule *rule, PhaseSpace bodies, size_t i, int type,
                                const double a[3])
{
    const double softening = rule->softening[type];
    return joint_rate2(rule->eta, softening, a, encounter_rate2(rule, bodies, i, softening));
}

/* The least level whose step is shorter than 1 / rate. Rates are in the rule's unit. */
static inline int level_for_rate6(const StepRule *rule, double rate6)
{
    const double parts6 = sixth_power(rule->stride) * rate6;
    const int exponent = (int)((uint64_t)bits_of_double(parts6) >> 52) - 1023;
    const int needed = exponent < 0 ? 0 : exponent < 6 * TICK_BITS ? exponent / 6 + 1 : TICK_BITS;
    return needed > rule->lowest ? needed : rule->lowest;
}

/* For the next step of a body that has just ended one at `level`. */
static inline int body_next_level(const StepRule *rule, Trend *trend, double rate2, double per_acceleration,
                                  int level, const double a[3])
{
    const double acceleration[3] = {per_acceleration * a[0], per_acceleration * a[1],
                                    per_acceleration * a[2]};
    const double last = rule->per_stride_before * double_of_bits((int64_t)(1023 + level) << 52);
    return level_for_rate6(rule, trend_next_rate6(trend, sqrt(rate2) * rule->unit, acceleration, last));
}
