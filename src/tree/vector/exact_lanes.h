/* Pairs in double precision, a vector of sources against one target. */
#pragma once

#include <float.h>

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

/* A pair's squared distance includes its Plummer core. Within the spline's reach, it counts as close. */
typedef struct {
    double core2, reach;
} Softened;

static inline Softened softened_by(Kernel kernel, double softening)
{
    return (Softened){kernel == KERNEL_PLUMMER ? softening * softening : 0,
                      kernel == KERNEL_SPLINE ? SPLINE_REACH * softening : 0};
}

static inline double close_within2(Softened pair) { return pair.core2 + pair.reach * pair.reach; }

/* A unit mass has the potential g0 u, and pulls with -g1 u^3 times the offset. */
typedef struct {
    vdouble u, g0, g1;
} PairLaw;

/* Beyond the spline's reach, where u is the inverse root of the squared distance. */
ALWAYS_INLINE PairLaw distant_law(vdouble u) { return (PairLaw){u, 1 + (vdouble){0}, -1 + (vdouble){0}}; }

/* At any distance. Pairs at one position, which exact_add_pair must take, get u = 0. */
ALWAYS_INLINE PairLaw close_law(vdouble r2, Softened pair)
{
    const vlong apart = r2 > pair.core2;
    const PairLaw law = distant_law(exact_inverse_root(choose_doubles(apart, r2, r2 + 1)));
    const vdouble r = r2 * law.u;
    const double per_reach = pair.reach > 0 ? 1 / pair.reach : 0;
    const vdouble s = 2 * per_reach * r, t = 1 - per_reach * r, zero = {0};
    const vlong inner = r < pair.reach / 2, reached = r < pair.reach;
    return (PairLaw){choose_doubles(apart, choose_doubles(inner, 2 * per_reach + zero, law.u), zero),
                     choose_doubles(inner, SPLINE_INNER_0(double, s, 0),
                                    choose_doubles(reached, SPLINE_OUTER_0(double, t), law.g0)),
                     choose_doubles(inner, SPLINE_INNER_1(double, s, 0),
                                    choose_doubles(reached, SPLINE_OUTER_1(double, t), law.g1))};
}

/* Any pairs but those at one position, whose lanes it returns. */
ALWAYS_INLINE int add_close(Lanes *sums, const vdouble offset[3], vdouble r2, vdouble mass, Softened pair)
{
    const PairLaw law = close_law(r2, pair);
    const vdouble bare2 = offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2];
    const vdouble r = bare2 * exact_inverse_root(bare2 + DBL_MIN);
    const vdouble mu = mass * law.u, f = -law.g1 * mu * law.u * law.u;
    *sums = (Lanes){sums->x + f * offset[0], sums->y + f * offset[1], sums->z + f * offset[2],
                    sums->potential + law.g0 * mu, sums->pull + f * r};
    return bits_at_most(r2, pair.core2);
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

/* Adds up to SOURCE_BLOCK sources to one target. `softening` is that of the pairs. */
void FOR_ISA(exact_add_block)(const Bodies *bodies, Span block, double softening, Kernel kernel,
                              const Target *target, ExactSum *sum);
