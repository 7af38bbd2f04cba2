/* The leapfrog's rules for one body, which the processor and a GPU share. */
#pragma once

#include <math.h>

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

typedef struct {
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

/* 1 / dt^2 of body i: from its acceleration, and from its fall towards or its flight past each heavy body. */
static inline double body_rate2(const StepRule *rule, PhaseSpace bodies, size_t i, int type,
                                const double a[3])
{
    const double eta = rule->eta, softening = rule->softening[type];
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
    const double own = acceleration_rate2(eta, softening, sqrt(a[0] * a[0] + a[1] * a[1] + a[2] * a[2]));
    return own > encounter / (2 * eta) ? own : encounter / (2 * eta);
}

/* 1 / the next step of a body that has just ended one at `level`. Rates are in the rule's unit. */
static inline double body_next_rate(const StepRule *rule, Trend *trend, double wanted, int type, int level,
                                    const double a[3])
{
    const double scale = rule->per_acceleration[type];
    const double acceleration[3] = {scale * a[0], scale * a[1], scale * a[2]};
    return trend_next_rate(trend, wanted, acceleration,
                           rule->per_stride_before * (double)(INT64_C(1) << level));
}

static inline int level_for_rate(const StepRule *rule, double rate)
{
    const uint64_t parts = (uint64_t)(int64_t)(rule->stride * rate < 0x1p59 ? rule->stride * rate : 0x1p59);
    const int needed = 63 - __builtin_clzll(2 * parts + 1);
    return needed > rule->lowest ? needed : rule->lowest;
}
