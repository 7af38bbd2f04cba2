/* Choosing a body's step from what it wants now and what it wanted a step ago. Times are in units of
 * time.step, and accelerations in units of 2 eta softening / time.step^2, so that dt^2 |a| = 1 is the limit.
 */
#pragma once

#include <math.h>
#include <stdint.h>

typedef struct {
    float wanted;           /* 0 before the first step */
    int8_t acceleration[4]; /* 127 is 1 / wanted^2, which none exceeds */
} Trend;

/* The change of the acceleration during a step counts this many times as much as the acceleration itself. */
#define JERK_WEIGHT 2

/* A step chosen at its start makes energy drift, since the reversed motion would choose otherwise. So the
 * limit is extrapolated to the middle of the step (after Dehnen 2017, MNRAS 472, 1226).
 *
 * The acceleration falls to zero for a moment as a body crosses a galaxy's centre, just where a long step
 * does most harm. So its rate of change sets a limit too. */
static inline double trend_next_step(Trend *trend, double wanted, const double acceleration[3],
                                     double last_step)
{
    double step = wanted;
    if (trend->wanted > 0) {
        /* Across a sliver of a step, changes would be mostly noise. */
        const double per_time = 1 / (last_step > wanted / 8 ? last_step : wanted / 8);
        const double slope = (wanted - trend->wanted) * per_time,
                     unit = 1 / (127.0 * trend->wanted * trend->wanted);
        step /= 1 - (slope < -1 ? -1 : slope > 0.5 ? 0.5 : slope) / 2;
        double jerk2 = 0;
        for (int k = 0; k < 3; k++)
            jerk2 += pow(JERK_WEIGHT * per_time * (acceleration[k] - unit * trend->acceleration[k]), 2);
        const double cube = step * step * step;
        if (jerk2 * cube * cube > 1)
            step = pow(jerk2, -1.0 / 6);
    }
    trend->wanted = (float)wanted;
    for (int k = 0; k < 3; k++)
        trend->acceleration[k] = (int8_t)(127 * wanted * wanted * acceleration[k]);
    return step;
}
