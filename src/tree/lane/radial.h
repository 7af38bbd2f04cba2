/* The softened Green's function, as the operators take it: an inverse distance u and the pure numbers
 * g[k] = (1/r d/dr)^k g / u^(2k+1). For Newton's and Plummer's laws these are constants. */
#pragma once

#include "spline.h"
#include "tree/lane/arithmetic.h"
#include "tree/method.h"

/* The square of half the spline's reach. */
#define SPLINE_CORE2 (float)(SPLINE_REACH * SPLINE_REACH / 4)

/* 1 / u^2 for a pair whose separation squared is r2. It never falls much below the softening,
 * so it also measures how smooth the field is. */
ALWAYS_INLINE vfloat softened_distance2(Kernel kernel, vfloat r2, vfloat softening)
{
    const vfloat square = softening * softening;
    return kernel == KERNEL_PLUMMER ? r2 + square : maximum(r2, SPLINE_CORE2 * square);
}

ALWAYS_INLINE vmask within_spline(vfloat r2, vfloat softening)
{
    const vfloat reach = (float)SPLINE_REACH * softening;
    return less(r2, reach * reach);
}

ALWAYS_INLINE void newton_derivatives(int order, vfloat *g)
{
    g[0] = splat(1);
#pragma GCC unroll 8
    for (int k = 1; k <= order; k++)
        g[k] = g[k - 1] * (float)(1 - 2 * k);
}

/* Returns u. Beyond the spline's reach t is 0, which gives Newton's law up to g[4]. The higher ones jump
 * there. */
ALWAYS_INLINE vfloat spline_derivatives(int order, vfloat r2, vfloat softening, vfloat *g)
{
    const vfloat core = (float)(SPLINE_REACH / 2) * softening, per_core = 1 / core;
    /* The singular terms multiply higher powers of s, and vanish with it. */
    const vfloat per_r = inverse_root(maximum(r2, 4e-8F * core * core));
    const vfloat s = r2 * per_r * per_core, t = maximum(1 - 0.5F * s, splat(0)), inverse = per_r * core;
    const vmask inner = less(s, splat(1));
#define SPLINE_DERIVATIVE(k) \
    if (order >= (k))        \
    g[k] = choose(inner, SPLINE_INNER_##k(float, s, inverse), SPLINE_OUTER_##k(float, t))
    SPLINE_DERIVATIVE(0);
    SPLINE_DERIVATIVE(1);
    SPLINE_DERIVATIVE(2);
    SPLINE_DERIVATIVE(3);
    SPLINE_DERIVATIVE(4);
    SPLINE_DERIVATIVE(5);
    SPLINE_DERIVATIVE(6);
    SPLINE_DERIVATIVE(7);
    vfloat newton[ORDER_HIGHEST + 1];
    newton_derivatives(order, newton);
#pragma GCC unroll 4
    for (int k = 5; k <= order; k++)
        g[k] = choose(less(s, splat(2)), g[k], newton[k]);
    return minimum(per_r, per_core);
}

/* Returns u. `reached` may be false only if the spline reaches no lane. */
ALWAYS_INLINE vfloat radial(Kernel kernel, bool reached, int order, vfloat r2, vfloat softening, vfloat *g)
{
    if (reached)
        return spline_derivatives(order, r2, softening, g);
    newton_derivatives(order, g);
    return inverse_root(softened_distance2(kernel, r2, softening));
}

ALWAYS_INLINE vfloat polynomial(const float *powers, int degree, vfloat z)
{
    vfloat sum = splat(powers[degree]);
#pragma GCC unroll 16
    for (int power = degree - 1; power >= 0; power--)
        sum = sum * z + powers[power];
    return sum;
}

/* F_k(t) is gaussian series[k] (2k - 1)!! / 2^k, times sqrt(pi) / 2. */
typedef struct {
    vfloat gaussian, series[SERIES_FROM + 1];
} Boys;

/* One polynomial serves every k, since the series of k is a constant plus t times that of k + 1. */
ALWAYS_INLINE void boys_functions(const RangeSplit *split, vfloat r2, Boys *boys)
{
    const vfloat t = r2 * (split->scale * split->scale), z = t * (2 / split->reach) - 1;
    boys->gaussian = polynomial(split->decay, DECAY_DEGREE, z);
    for (int n = 0; n < DECAY_SQUARINGS; n++)
        boys->gaussian *= boys->gaussian;
    float constant[SERIES_FROM] = {1};
#pragma GCC unroll 8
    for (int k = 1; k < SERIES_FROM; k++)
        constant[k] = constant[k - 1] * 2 / (float)(2 * k + 1);
    boys->series[SERIES_FROM] = polynomial(split->series, SERIES_DEGREE, z);
#pragma GCC unroll 8
    for (int k = SERIES_FROM - 1; k >= 0; k--)
        boys->series[k] = boys->series[k + 1] * t + constant[k];
}

ALWAYS_INLINE vmask within_cutoff(const RangeSplit *split, vfloat r2)
{
    return less(r2, splat(split->cutoff * split->cutoff));
}

/* Turns what radial() gave into the short range. */
ALWAYS_INLINE void keep_short_range(const RangeSplit *split, int order, vfloat r2, vfloat u, vfloat *g)
{
    Boys boys;
    boys_functions(split, r2, &boys);
    const vfloat x = split->scale / u;
    vfloat weight = boys.gaussian * x;
#pragma GCC unroll 8
    for (int k = 0; k <= order; k++) {
        g[k] = where(within_cutoff(split, r2), g[k] - weight * boys.series[k]);
        weight *= x * x * (float)(-1 - 2 * k);
    }
}

/* Of a unit mass: the long range's potential, and its acceleration over the separation. Beyond the cut-off
 * they may be anything. */
typedef struct {
    vfloat potential, force;
} LongPair;

ALWAYS_INLINE LongPair long_pair(const RangeSplit *split, int tier, vfloat r2)
{
    const float scale = split->scale, scale2 = scale * scale;
    if (tier == FITTED_TIERS) {
        Boys boys;
        boys_functions(split, r2, &boys);
        return (LongPair){scale * (boys.gaussian * boys.series[0]),
                          scale * scale2 * (boys.gaussian * boys.series[1])};
    }
    const PairFit *fit = &split->pairs[tier];
    const vfloat z = r2 * (2 * scale2 / fit->reach) - 1;
    return (LongPair){scale * polynomial(fit->potential, pair_potential_degree(tier), z),
                      scale * scale2 * polynomial(fit->force, pair_degree(tier), z)};
}
