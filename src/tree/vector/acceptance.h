/* When a source may be taken as an expansion: by its estimated error, not by an angle
 * (after Dehnen 2014, Comput. Astrophys. Cosmol. 1, 1, section 4). An expansion of order p errs by about
 * mass (size / d)^p / d^2, and that must stay below the sink's limit. Method.theta only ensures convergence. */
#pragma once

#include "tree/vector/batch.h"
#include "tree/vector/radial.h"

typedef struct {
    Kernel kernel;
    int order;
    float theta;
    float softens; /* 0 for Barnes-Hut, whose test is purely geometric */
} Acceptance;

static inline Acceptance acceptance_for(const Method *method)
{
    return (Acceptance){method->kernel, method->order, method->theta, method->barnes_hut ? 0 : 1};
}

ALWAYS_INLINE vfloat inverse_distance(Acceptance rule, vfloat r2, vfloat softening)
{
    return rough_inverse_root(softened_distance2(rule.kernel, r2, softening * rule.softens));
}

/* M2L: the node enters the sink's local expansion. r2 is between their centres. */
ALWAYS_INLINE vmask accept_m2l(Acceptance rule, const Nodes *source, vfloat r2, const Sink *sink)
{
    const vfloat u = inverse_distance(rule, r2, source->softening);
    /* Sources smaller than the sink err in the same direction, so each answers for its neighbours too. */
    const vfloat ratio = TUNE[0] * sink->spread * rough_inverse(source->spread);
    const vfloat crowd = minimum(maximum(TUNE[26]==1?ratio:TUNE[26]==3?ratio*ratio*ratio:ratio * ratio, splat(1)), splat(TUNE[1]));
    const vfloat un = u * rough_inverse(maximum(1 - TUNE[22] * sink->radius * u, splat(0.05)));
    const vfloat error = source->mass * (u * u * power((TUNE[2] * source->spread + sink->spread) * u, rule.order) * crowd + TUNE[21] * un * un * power(source->spread * un, TUNE[20] ? TUNE[20] : rule.order));
    return less((source->radius + sink->radius) * u, splat(rule.theta)) & less(error, splat(sink->limit));
}

/* M2P: each of the sink's bodies takes the node's multipoles. r2 is to the nearest of them. */
ALWAYS_INLINE vmask accept_m2p(Acceptance rule, const Nodes *source, vfloat r2, vfloat limit)
{
    const vfloat u = inverse_distance(rule, r2, source->softening), angle = source->radius * u;
    /* Near the source's edge the series converges slowly. */
    const vfloat error = source->mass * u * u * power(source->spread * u, TUNE[20] ? TUNE[20] : rule.order), clear = 1 - TUNE[4] * angle;
    return less(angle, splat(rule.theta)) & less_equal(error, TUNE[3] * limit * clear * clear);
}

/* P2L: each of these bodies enters the sink's local expansion. */
ALWAYS_INLINE vmask accept_p2l(Acceptance rule, const Points *source, const Sink *sink)
{
    const vfloat u = inverse_distance(rule, norm2(source->x, source->y, source->z), source->softening);
    const vfloat angle = sink->radius * u, error = source->mass * u * u * power(angle, rule.order);
    return less(angle, splat(rule.theta)) & less(error, splat(sink->limit * TUNE[5]));
}
