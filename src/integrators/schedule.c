#include "integrators/schedule.h"

#include <math.h>

/* Two times that differ by no more than rounding are one. */
static double slack(const Schedule *schedule, double time)
{
    return 1e-9 * schedule->step + 1e-15 * (fabs(time) + fabs(schedule->start));
}

static double next_output(const Schedule *schedule, const OutputSettings *output)
{
    if (output->interval > 0)
        return schedule->start + (double)(schedule->outputs + 1) * output->interval;
    return schedule->outputs < output->times.count ? output->times.values[schedule->outputs] : INFINITY;
}

/* Returns whether any time was reached. */
static bool pass_outputs(Schedule *schedule, const OutputSettings *output)
{
    const uint64_t before = schedule->outputs;
    while (next_output(schedule, output) <= schedule->time + slack(schedule, schedule->time))
        schedule->outputs++;
    return schedule->outputs > before;
}

static bool pass_diagnostics(Schedule *schedule, double interval)
{
    const uint64_t before = schedule->diagnostics;
    schedule->diagnostics =
        (uint64_t)((schedule->time + slack(schedule, schedule->time) - schedule->start) / interval);
    return schedule->diagnostics > before;
}

Schedule schedule_create(const Parameters *parameters, double start)
{
    Schedule schedule = {.start = start, .step = parameters->time.step, .time = start};
    pass_outputs(&schedule, &parameters->output);
    return schedule;
}

PlannedStride schedule_next(Schedule *schedule, const Parameters *parameters)
{
    const double end = parameters->time.end, output = next_output(schedule, &parameters->output);
    const double grid = schedule->start + (double)(schedule->whole + 1) * schedule->step;
    const double margin = slack(schedule, grid), stop = output < end - margin ? output : end;
    const double reached = stop < grid - margin ? 1 - (grid - stop) / schedule->step : 1;
    PlannedStride stride = {.length = (reached - schedule->fraction) * schedule->step};
    schedule->whole += reached == 1;
    schedule->fraction = reached == 1 ? 0 : reached;
    schedule->time = stop <= grid + margin ? stop : grid;

    const double interval = parameters->output.diagnostics_interval;
    stride.last = schedule->time == end;
    stride.snapshot = pass_outputs(schedule, &parameters->output) || stride.last;
    stride.diagnostics = interval == 0 || pass_diagnostics(schedule, interval) || stride.snapshot;
    return stride;
}

double schedule_fitted_step(const OutputSettings *output, double step)
{
    const double interval = fmin(output->interval > 0 ? output->interval : INFINITY,
                                 output->diagnostics_interval > 0 ? output->diagnostics_interval : INFINITY);
    if (isinf(interval))
        return step;
    const double parts = fmax(1, ceil(interval / step - 1e-9));
    return fabs(interval / parts - step) < 1e-15 * step ? step : interval / parts;
}
