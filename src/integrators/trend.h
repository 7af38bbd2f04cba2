/* Choosing a body's step from what it wants now and what it wanted a step ago. Times are in units of
 * time.step, and accelerations in units of 2 eta softening / time.step^2, so that dt^2 |a| = 1 is
 * the limit. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

/* All zero before the first step. */
typedef struct {
    uint32_t rate : 14;          /* 1 / the step that it wanted, as a float of 6 + 8 bits from 1/8 upwards */
    int32_t x : 6, y : 6, z : 6; /* the acceleration; TREND_FULL is rate^2, which none exceeds */
} Trend;

enum { TREND_FULL = 31, TREND_SHIFT = 15, TREND_LEAST = (127 - 3) << 8, TREND_MOST = (1 << 14) - 1 };

static inline float trend_rate(Trend trend)
{
    const uint32_t bits = (uint32_t)(trend.rate + TREND_LEAST) << TREND_SHIFT;
    float rate;
    memcpy(&rate, &bits, sizeof rate);
    return rate;
}

static inline int trend_round(double share)
{
    return (int)(TREND_FULL * share + (TREND_FULL + 0.5)) - TREND_FULL;
}

/* `share` is the acceleration over rate^2. */
static inline Trend trend_from(float rate, const double share[3])
{
    uint32_t bits;
    memcpy(&bits, &rate, sizeof bits);
    bits = ((bits + (1U << (TREND_SHIFT - 1))) >> TREND_SHIFT) - TREND_LEAST;
    const Trend trend = {bits < TREND_MOST ? bits : (uint32_t)TREND_MOST, trend_round(share[0]),
                         trend_round(share[1]), trend_round(share[2])};
    return trend;
}

/* A step chosen at its start makes energy drift, since the reversed motion would choose otherwise. So the
 * limit is extrapolated to the middle of the step (after Dehnen 2017, MNRAS 472, 1226).
 *
 * The acceleration falls to zero for a moment as a body crosses a galaxy's centre, just where a long step
 * does most harm. So its rate of change sets a limit too: dt^3 |da/dt| = 1.
 *
 * `wanted`, `last` and the result are rates: 1 / step. */
static inline double trend_next_rate(Trend *trend, double wanted, const double acceleration[3], double last)
{
    wanted = wanted > 0.25 ? wanted : 0.25;
    const double step = 1 / wanted;
    double rate = wanted;
    if (trend->rate > 0) {
        /* Across a sliver of a step, changes would be mostly noise. */
        const double per_time = last < 8 * wanted ? last : 8 * wanted;
        const double before = trend_rate(*trend), slope = (step - 1 / before) * per_time;
        rate *= 1 - (slope < -1 ? -1 : slope > 0.5 ? 0.5 : slope) / 2;
        const double unit = (1.0 / TREND_FULL) * before * before, x = acceleration[0] - unit * trend->x,
                     y = acceleration[1] - unit * trend->y, z = acceleration[2] - unit * trend->z;
        const double jerk2 = per_time * per_time * (x * x + y * y + z * z);
        const double cube = rate * rate * rate;
        if (jerk2 > cube * cube)
            rate = pow(jerk2, 1.0 / 6);
    }
    const double share[3] = {step * step * acceleration[0], step * step * acceleration[1],
                             step * step * acceleration[2]};
    *trend = trend_from((float)wanted, share);
    return rate;
}
