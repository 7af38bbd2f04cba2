/* Choosing a body's step from what it wants now and what it wanted a step ago. Times are in units of
 * time.step, and accelerations in units of 2 eta softening / time.step^2, so that dt^2 |a| = 1 is
 * the limit. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

/* All zero before the first step. The lowest 14 bits are 1 / the step that it wanted, as a float of 6 + 8
 * bits from 1/8 upwards. Then come 6 signed bits for each part of the acceleration, where TREND_FULL is
 * rate^2, which none exceeds. Loops over bit-fields would not be vectorised. */
typedef uint32_t Trend;

enum { TREND_FULL = 31, TREND_SHIFT = 15, TREND_LEAST = (127 - 3) << 8, TREND_MOST = (1 << 14) - 1 };

static inline float trend_rate(Trend trend)
{
    const uint32_t bits = ((trend & TREND_MOST) + TREND_LEAST) << TREND_SHIFT;
    float rate;
    memcpy(&rate, &bits, sizeof rate);
    return rate;
}

static inline int trend_part(Trend trend, int axis) { return (int32_t)(trend << (12 - 6 * axis)) >> 26; }

static inline Trend trend_of_part(double share, int axis)
{
    const int part = (int)(TREND_FULL * share + (TREND_FULL + 0.5)) - TREND_FULL;
    return ((uint32_t)part & 63) << (14 + 6 * axis);
}

static inline double sixth_power(double x) { return (x * x * x) * (x * x * x); }

/* `share` is the acceleration over rate^2. */
static inline Trend trend_from(float rate, const double share[3])
{
    uint32_t bits;
    memcpy(&bits, &rate, sizeof bits);
    bits = ((bits + (1U << (TREND_SHIFT - 1))) >> TREND_SHIFT) - TREND_LEAST;
    return (bits < TREND_MOST ? bits : (uint32_t)TREND_MOST) | trend_of_part(share[0], 0) |
           trend_of_part(share[1], 1) | trend_of_part(share[2], 2);
}

/* A step chosen at its start makes energy drift, since the reversed motion would choose otherwise. So the
 * limit is extrapolated to the middle of the step (after Dehnen 2017, MNRAS 472, 1226).
 *
 * The acceleration falls to zero for a moment as a body crosses a galaxy's centre, just where a long step
 * does most harm. So its rate of change sets a limit too: dt^3 |da/dt| = 1.
 *
 * `wanted` and `last` are rates: 1 / step. The result is a rate to the sixth power. */
static inline double trend_next_rate6(Trend *trend, double wanted, const double acceleration[3], double last)
{
    wanted = wanted > 0.25 ? wanted : 0.25;
    const Trend old = *trend;
    const double step = 1 / wanted, before = trend_rate(old);

    /* Across a sliver of a step, changes would be mostly noise. */
    const double per_time = (old & TREND_MOST) == 0 ? 0 : last < 8 * wanted ? last : 8 * wanted;
    const double slope = (step - 1 / before) * per_time;
    const double rate6 = sixth_power(wanted * (1 - (slope < -1 ? -1 : slope > 0.5 ? 0.5 : slope) / 2));
    const double unit = (1.0 / TREND_FULL) * before * before, x = acceleration[0] - unit * trend_part(old, 0),
                 y = acceleration[1] - unit * trend_part(old, 1),
                 z = acceleration[2] - unit * trend_part(old, 2);
    const double jerk2 = per_time * per_time * (x * x + y * y + z * z);
    const double share[3] = {step * step * acceleration[0], step * step * acceleration[1],
                             step * step * acceleration[2]};
    *trend = trend_from((float)wanted, share);
    return jerk2 > rate6 ? jerk2 : rate6;
}
