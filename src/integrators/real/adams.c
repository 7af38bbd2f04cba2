/* Adams-Bashforth methods with steps of any length: the polynomial through the latest slopes, integrated. */
#include <string.h>

#include "core/threads.h"
#include "integrators/real/stepper.h"

/* Extrapolating far from close slopes would magnify their errors, so a step that grows more starts afresh. */
#define MOST_GROWTH 2.5

bool FOR_REAL(adams_prepare)(Stepper *stepper, real step)
{
    const Bodies *bodies = stepper->base.system.bodies;
    const int order = stepper->adams_order;
#pragma omp parallel for if (bodies->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < bodies->count; i++) {
        Slope *slopes = stepper->slopes + i * order;
        memmove(slopes + 1, slopes, (order - 1) * sizeof *slopes);
        for (int k = 0; k < 3; k++) {
            slopes->velocity[k] = stepper->start[i].velocity[k].value;
            slopes->acceleration[k] = REAL_COLUMNS(bodies)->acceleration[k][i];
        }
    }
    if (step > MOST_GROWTH * stepper->past_steps[0])
        stepper->slope_count = 0;
    stepper->slope_count += stepper->slope_count < order;
    return stepper->slope_count == order;
}

/* The mean over the step of the Lagrange polynomial that is 1 at slope j. Times are in steps. */
static real weight_of(const real *times, int order, int j)
{
    real polynomial[MOST_ADAMS_ORDER] = {1}, mean = 0;
    for (int other = 0; other < order; other++)
        for (int power = order - 1; power >= 0 && other != j; power--)
            polynomial[power] = ((power ? polynomial[power - 1] : 0) - times[other] * polynomial[power]) /
                                (times[j] - times[other]);
    for (int power = 0; power < order; power++)
        mean += polynomial[power] / (power + 1);
    return mean;
}

bool FOR_REAL(adams_step)(Stepper *stepper, real step, Error *error)
{
    const int order = stepper->adams_order;
    real times[MOST_ADAMS_ORDER] = {0}, weights[MOST_ADAMS_ORDER] = {0};
    for (int j = 1; j < order; j++)
        times[j] = times[j - 1] - stepper->past_steps[j - 1] / step;
    for (int j = 1; j < order; j++)
        weights[j] = weight_of(times, order, j);
    const size_t count = stepper->base.system.bodies->count;
#pragma omp parallel for if (count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < count; i++)
        for (int k = 0; k < 3; k++) {
            /* As differences from the newest slope, so that the weights sum to 1 whatever their rounding. */
            const Slope *slopes = stepper->slopes + i * order;
            real velocity = 0, acceleration = 0;
            for (int j = 1; j < order; j++) {
                velocity += weights[j] * (slopes[j].velocity[k] - slopes->velocity[k]);
                acceleration += weights[j] * (slopes[j].acceleration[k] - slopes->acceleration[k]);
            }
            stepper_move(stepper, i, k, step * (slopes->velocity[k] + velocity),
                         step * (slopes->acceleration[k] + acceleration));
        }
    return stepper_forces(stepper, false, error);
}
