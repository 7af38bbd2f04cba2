/* The strides of a run. Their ends lie on a grid of longest steps from the start, whatever time.end is;
 * a snapshot or the end that falls between two grid points cuts that stride in two.
 * In a comoving run, times are scale factors and lengths of time are in ln a. */
#pragma once

#include "core/parameters.h"

typedef struct {
    bool snapshot, diagnostics;
} Due;

typedef struct {
    double start, step;

    /* Where the latest stride ends: after so many whole steps and a fraction of the next. */
    uint64_t whole;
    double fraction;
    double time;
    double from; /* where it begins */
    Due due;     /* at its end, whether or not that is the end of the run */

    uint64_t outputs;     /* times of output.interval or output.times that have been reached */
    uint64_t diagnostics; /* the same for output.diagnostics_interval */
} Schedule;

Schedule schedule_create(const Parameters *parameters, double start);

/* Carries on with a step and times of output that may have changed, still counting from the start. */
void schedule_adapt(Schedule *schedule, const Parameters *parameters);

/* Returns the length of the next stride. The schedule must not have reached time.end. */
double schedule_next(Schedule *schedule, const Parameters *parameters);

/* The longest step up to this one that divides the shorter of the intervals of output, if there are any. */
double schedule_fitted_step(const OutputSettings *output, double step);
