/* When a source may be taken as an expansion: by its estimated error, not by an angle
 * (after Dehnen 2014, Comput. Astrophys. Cosmol. 1, 1, section 4). A series cut at degree p errs by about
 * mass (size / d)^p / d^2, and that must stay below the sink's limit. Method.theta only
 * ensures convergence. */
#pragma once

#include <float.h>
#include <math.h>

#include "tree/lane/parties.h"
#include "tree/lane/radial.h"

/* These give the least time at a given 99th percentile, on Plummer and Hernquist spheres. The optimum is
 * broad. */
#define CROWD_RATIO 0.45F
#define LARGEST_CROWD 30.0F
#define SPREAD_WEIGHT 0.75F
#define SOURCE_WEIGHT 3.0F
#define M2P_ALLOWANCE 2.8F
#define QUADRUPOLE_ALLOWANCE 1.7F
#define P2L_ALLOWANCE 0.25F
#define KINK_WEIGHT 0.1F
#define ROUGH_ALLOWANCE 3.0F

/* A source wider than the sink is opened. A leaf cannot be, but one this much wider is tried body by body. */
#define P2L_RATIO 2

/* A sink of so few bodies takes multipoles more cheaply than it fills an expansion. */
enum { FEW_BODIES = 4 };

/* A leaf that must look at more sources than this is split. */
enum { NEAR_BUDGET = 1500 };

/* A larger sink has a tighter limit, by the square root of its size. That costs little for each body, and its
 * errors are those that many bodies share, which do the most harm to energy and angular momentum. */
enum { LARGE_SINK = 32 };

/* The price of a body that has no interactions, in body pairs: building, sorting and stepping. */
#define BODY_COST 200.0F

static inline float blur_of(float radius, const Method *method)
{
    return 0x1p-23F * radius / method->rounding;
}

/* Where forces cancel, or softening makes them small, rounding can pass the limit in wider pairs too. Evenly
 * spaced bodies are spared the splitting that follows, until the tolerance has fallen far without helping. */
static inline void widen_blur(Sink *sink, const Method *method)
{
    const float cube = 0x1p-22F * sink->radius * method->body_mass / sink->limit;
    if (!(cube > sink->blur * sink->blur * sink->blur))
        return;
    const float most = sink->radius * larger(0.25F, 0.005F * method->rounding / (float)method->tolerance);
    sink->blur = larger(sink->blur, fminf(cbrtf(cube), most));
}

/* Completes a sink whose radius and limit are known. */
static inline void set_sink_limits(Sink *sink, size_t count, const Method *method)
{
    sink->blur = blur_of(sink->radius, method);
    if (count <= LARGE_SINK)
        widen_blur(sink, method);
    sink->far_limit =
        count > LARGE_SINK ? sink->limit * sqrtf((float)LARGE_SINK / (float)count) : sink->limit;
}

typedef struct {
    int order;
    float theta;
    float added, least; /* softened_distance2() is max(r2 + added softening^2, least softening^2) */
} Acceptance;

/* Barnes-Hut's test is purely geometric. */
static inline Acceptance acceptance_for(const Method *method)
{
    const bool plummer = method->kernel == KERNEL_PLUMMER, soft = !method->barnes_hut;
    return (Acceptance){method->order, method->theta, soft && plummer ? 1.0F : 0,
                        soft && !plummer ? SPLINE_CORE2 : 0};
}

ALWAYS_INLINE vfloat inverse_distance(Acceptance rule, vfloat r2, vfloat softening)
{
    const vfloat square = softening * softening;
    return rough_inverse_root(maximum(r2 + rule.added * square, rule.least * square));
}

/* Under a split: whether a node at this squared distance may be left out. `reach` is how much nearer its
 * bodies may come to the sink's. The series of an `accepted` node vanishes once its centre is cut off. */
ALWAYS_INLINE vmask is_cut_off(const RangeSplit *split, vfloat r2, vfloat reach, vmask accepted)
{
    const vfloat least = split->cutoff + choose(accepted, splat(0), reach);
    return less(least * least, r2);
}

/* The spline's potential has a term in r^5, whose series converges only beyond the parties' own size, however
 * soft the pair. Up to order 5 the usual estimate covers that. `size` is a length times u. */
ALWAYS_INLINE vfloat with_kink(Acceptance rule, vfloat share, vfloat size, vfloat r2, vfloat u)
{
    if (rule.order <= 5 || !(rule.least > 0))
        return share;
    const vfloat depth2 = r2 * u * u,
                 angle = size * rough_inverse_root(maximum(depth2, size * size + FLT_MIN));
    return share +
           where(less(depth2, splat(0.99F)), KINK_WEIGHT * power(size, 4) * power(angle, rule.order - 5));
}

/* M2L: the node enters the sink's local expansion. */
ALWAYS_INLINE vmask accept_m2l(Acceptance rule, const Nodes *source, const Sink *sink)
{
    const vfloat r2 = norm2(source->x, source->y, source->z),
                 u = inverse_distance(rule, r2, source->softening);
    /* Sources smaller than the sink err in the same direction, so each answers for its neighbours too. */
    const vfloat ratio = CROWD_RATIO * sink->radius * rough_inverse(source->spread);
    const vfloat crowd = minimum(maximum(ratio * ratio, splat(1)), splat(LARGEST_CROWD));
    const vfloat own = source->spread * u, both = SPREAD_WEIGHT * own + sink->radius * u;
    const vfloat share =
        power(both, rule.order) * crowd + SOURCE_WEIGHT * power(own, source_order(rule.order));
    const vfloat error = source->mass * u * u * with_kink(rule, share, both, r2, u);
    return less((source->radius + sink->radius) * u, splat(rule.theta)) & less(error, splat(sink->far_limit));
}

/* Whether a body may take its own softened potential along with the rest of this mass's, and subtract it
 * afterwards, without rounding swamping what is left. */
ALWAYS_INLINE vmask is_mild_within(vfloat mass, vfloat softening, vfloat limit)
{
    return less(0x1p-23F * mass, limit * softening * softening);
}

/* M2P: each of the sink's bodies takes the node's multipoles. r2 is to the nearest of them. */
ALWAYS_INLINE vmask accept_m2p(Acceptance rule, const Nodes *source, vfloat r2, vfloat limit)
{
    const vfloat u = inverse_distance(rule, r2, source->softening), angle = source->radius * u;
    const vfloat own = source->spread * u;
    const vfloat error =
        source->mass * u * u * with_kink(rule, power(own, source_order(rule.order)), own, r2, u);
    const vfloat clear = 1 - 0.7F * angle; /* near the source's edge the series converges slowly */
    const vmask outside = less(1.001F * source->radius * source->radius, r2);
    return less(angle, splat(rule.theta)) & less_equal(error, M2P_ALLOWANCE * limit * clear * clear) &
           (outside | is_mild_within(source->mass, source->softening, limit));
}

/* For a node within the blur of offsets through a sink of this radius: whether they misplace it too much for
 * M2P. Softening hides that, unless the node is so heavy that its pull grows steeply from its centre. */
ALWAYS_INLINE vmask is_blurred(Acceptance rule, const Nodes *source, vfloat nearest2, float radius,
                               float blur, vfloat limit)
{
    const vfloat u = inverse_distance(rule, nearest2, source->softening);
    return less_equal(splat(1), u * blur) | less(limit, 0x1p-23F * radius * u * source->mass * u * u);
}

/* Whether a node that M2P accepts may leave out its moments above the quadrupole. */
ALWAYS_INLINE vmask accept_quadrupole(Acceptance rule, const Nodes *source, vfloat r2, vfloat limit)
{
    const vfloat u = inverse_distance(rule, r2, source->softening), clear = 1 - 0.25F * (source->radius * u);
    return less(source->mass * u * u * power(source->spread * u, 3),
                QUADRUPOLE_ALLOWANCE * limit * clear * clear);
}

/* Whether pairs may do without a Newton step. Softening caps the pull of the heaviest body, and two rough
 * inverses err by a small part of that. */
static inline bool accept_rough_pairs(const Method *method, float heaviest, float softening2,
                                      const Sink *sink)
{
    const float error = 1.0F / (1 << ROUGH_BITS);
    const float strongest = heaviest * (method->kernel == KERNEL_PLUMMER ? 0.385F : 1 / (4 * SPLINE_CORE2));
    return !method->barnes_hut && error < method->rounding &&
           2 * error * strongest < ROUGH_ALLOWANCE * sink->limit * softening2;
}

/* P2L: each of these bodies enters the sink's local expansion. */
ALWAYS_INLINE vmask accept_p2l(Acceptance rule, const Points *source, const Sink *sink)
{
    const vfloat r2 = norm2(source->x, source->y, source->z),
                 u = inverse_distance(rule, r2, splat(source->softening));
    const vfloat angle = sink->radius * u;
    const vfloat error = source->mass * u * u * with_kink(rule, power(angle, rule.order), angle, r2, u);
    return less(angle, splat(rule.theta)) & less(error, splat(sink->far_limit * P2L_ALLOWANCE));
}
