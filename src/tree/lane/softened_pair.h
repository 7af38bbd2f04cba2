/* One body's pull on another, at any distance. */
#pragma once

#include "tree/lane/parties.h"
#include "tree/lane/radial.h"

/* A pair whose squared distance, with any Plummer softening, is within this is reached by the spline,
 * blurred, or at one position. */
ALWAYS_INLINE float special_within2(Kernel kernel, float softening2, const Sink *sink)
{
    return larger(softening2 * (kernel == KERNEL_SPLINE ? 4 * SPLINE_CORE2 : 1), sink->blur * sink->blur);
}

/* The squared distance within which a source of this pair softening counts as coincident; see ExactSum. */
ALWAYS_INLINE float coincident_within2(float softening, const Sink *sink)
{
    return softening <= sink->softening ? 0 : -1;
}

/* Adds the chosen lanes, whose offsets are from the body that takes them. Returns their u, and 0 in the
 * others. */
ALWAYS_INLINE vfloat add_softened_pair(Kernel kernel, const Points *source, vfloat r2, vmask lanes,
                                       vfloat *field)
{
    vfloat g[ORDER_HIGHEST + 1];
    const vfloat u =
        where(lanes, radial(kernel, kernel == KERNEL_SPLINE, 1, r2, splat(source->softening), g));
    const vfloat mu = source->mass * u, f = g[1] * mu * (u * u);
    field[0] -= f * source->x;
    field[1] -= f * source->y;
    field[2] -= f * source->z;
    field[POTENTIAL] += g[0] * mu;
    return u;
}
