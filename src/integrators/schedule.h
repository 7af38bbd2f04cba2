/* The strides of a run. Their ends lie on a grid of longest steps from the start, whatever time.end is;
 * a snapshot or the end that falls between two grid points cuts that stride in two. */
#pragma once

#include "core/parameters.h"

typedef struct {
    double start, step;

    /* Where the latest stride ends: after so many whole steps and a fraction of the next. */
    uint64_t whole;
    double fraction;
    double time;

    uint64_t outputs;     /* times of output.interval or output.times that have been reached */
    uint64_t diagnostics; /* the same for output.diagnostics_interval */
} Schedule;

typedef struct {
    double length;
    bool snapshot, diagnostics, last; /* what is due at its end */
} PlannedStride;

Schedule schedule_create(const Parameters *parameters, double start);

/* The schedule must not have reached time.end. */
PlannedStride schedule_next(Schedule *schedule, const Parameters *parameters);

/* The longest step up to this one that divides the shorter of the intervals of output, if there are any. */
double schedule_fitted_step(const OutputSettings *output, double step);
