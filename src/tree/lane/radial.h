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

/* Replaces the Newtonian g[0 .. order] in the lanes that the spline reaches. */
ALWAYS_INLINE void spline_derivatives(int order, vfloat r2, vfloat softening, vfloat *g)
{
    const vfloat reach = (float)SPLINE_REACH * softening, q2 = r2 / (reach * reach);
    /* The singular terms multiply higher powers of s, and vanish with it. */
    const vfloat per_q = inverse_root(maximum(q2, splat(1e-8F)));
    const vfloat q = q2 * per_q, s = q + q, t = 1 - q, inverse = 0.5F * per_q;
    const vmask inner = less(q2, splat(0.25F)), reached = less(q2, splat(1));
#define SPLINE_DERIVATIVE(k)                                  \
    if (order >= (k))                                         \
    g[k] = choose(inner, SPLINE_INNER_##k(float, s, inverse), \
                  choose(reached, SPLINE_OUTER_##k(float, t), g[k]))
    SPLINE_DERIVATIVE(0);
    SPLINE_DERIVATIVE(1);
    SPLINE_DERIVATIVE(2);
    SPLINE_DERIVATIVE(3);
    SPLINE_DERIVATIVE(4);
    SPLINE_DERIVATIVE(5);
    SPLINE_DERIVATIVE(6);
    SPLINE_DERIVATIVE(7);
}

/* Returns u. `reached` may be false only if the spline reaches no lane. */
ALWAYS_INLINE vfloat radial(Kernel kernel, bool reached, int order, vfloat r2, vfloat softening, vfloat *g)
{
    newton_derivatives(order, g);
    if (reached)
        spline_derivatives(order, r2, softening, g);
    return inverse_root(softened_distance2(kernel, r2, softening));
}
