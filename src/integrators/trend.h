/* Choosing a body's step from what it wants now and what it wanted a step ago. Times are in units of
 * time.step, and accelerations in units of 2 eta softening / time.step^2, so that dt^2 |a| = 1 is
 * the limit. */
#pragma once

#include <math.h>
#include <stdint.h>

typedef struct {
    float rate;             /* 1 / the step that it wanted; 0 before the first */
    int8_t acceleration[4]; /* 127 is rate^2, which none exceeds */
} Trend;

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
        const double slope = (step - 1 / trend->rate) * per_time,
                     unit = (1.0 / 127) * trend->rate * trend->rate;
        rate *= 1 - (slope < -1 ? -1 : slope > 0.5 ? 0.5 : slope) / 2;
        double jerk2 = 0;
        for (int k = 0; k < 3; k++)
            jerk2 += pow(per_time * (acceleration[k] - unit * trend->acceleration[k]), 2);
        const double cube = rate * rate * rate;
        if (jerk2 > cube * cube)
            rate = pow(jerk2, 1.0 / 6);
    }
    trend->rate = (float)wanted;
    for (int k = 0; k < 3; k++)
        trend->acceleration[k] = (int8_t)(127 * step * step * acceleration[k]);
    return rate;
}
