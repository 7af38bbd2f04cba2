/* Pairs in double precision, a vector of sources against one target. */
#pragma once

#include "tree/exact_pair.h"
#include "tree/vector/simd.h"

/* Sources are taken in blocks that stay in the first cache while a few targets pass over them. */
enum { SOURCE_BLOCK = 768, TARGET_BLOCK = 32 };

typedef __typeof__((vdouble){0} > 0) vlong;

static inline vdouble choose_doubles(vlong mask, vdouble yes, vdouble no)
{
    return (vdouble)(((vlong)yes & mask) | ((vlong)no & ~mask));
}

typedef struct {
    vdouble x, y, z, potential, pull;
} Lanes;

/* Any pairs but those at one position, whose lanes it returns. */
ALWAYS_INLINE int add_close(Lanes *sums, const vdouble offset[3], vdouble r2, vdouble mass, double core2,
                            double reach)
{
    const int same = bits_at_most(r2, core2);
    mass = choose_doubles(r2 > core2, mass, (vdouble){0});
    r2 = choose_doubles(r2 > core2, r2, r2 + 1);
    const double per_reach = reach > 0 ? 1 / reach : 0;
    const vdouble per_r = exact_inverse_root(r2), r = r2 * per_r, s = 2 * per_reach * r,
                  t = 1 - per_reach * r;
    const vlong inner = r < reach / 2, reached = r < reach;
    const vdouble one = 1 + (vdouble){0}, u = choose_doubles(inner, 2 * per_reach * one, per_r),
                  mu = mass * u;
    const vdouble g0 = choose_doubles(inner, SPLINE_INNER_0(double, s, 0),
                                      choose_doubles(reached, SPLINE_OUTER_0(double, t), one));
    const vdouble g1 = choose_doubles(inner, SPLINE_INNER_1(double, s, 0),
                                      choose_doubles(reached, SPLINE_OUTER_1(double, t), -one));
    const vdouble f = -g1 * mu * u * u;
    *sums = (Lanes){sums->x + f * offset[0], sums->y + f * offset[1], sums->z + f * offset[2],
                    sums->potential + g0 * mu, sums->pull + f * r};
    return same;
}

static inline void add_lanes(const Lanes *sums, ExactSum *sum)
{
    for (int lane = 0; lane < DOUBLE_LANES; lane++) {
        sum->acceleration[0] += sums->x[lane];
        sum->acceleration[1] += sums->y[lane];
        sum->acceleration[2] += sums->z[lane];
        sum->potential += sums->potential[lane];
        sum->pull += sums->pull[lane];
    }
}
