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
    Schedule schedule = {.start = start, .step = parameters->time.step, .from = start, .time = start};
    pass_outputs(&schedule, &parameters->output);
    return schedule;
}

static void settle_what_is_due(Schedule *schedule, const Parameters *parameters)
{
    const double interval = parameters->output.diagnostics_interval;
    schedule->due.snapshot = pass_outputs(schedule, &parameters->output);
    schedule->due.diagnostics =
        interval == 0 || pass_diagnostics(schedule, interval) || schedule->due.snapshot;
}

double schedule_next(Schedule *schedule, const Parameters *parameters)
{
    const double end = parameters->time.end, output = next_output(schedule, &parameters->output);
    const double grid = schedule->start + (double)(schedule->whole + 1) * schedule->step;
    const double margin = slack(schedule, grid), stop = output < end - margin ? output : end;
    const double reached = stop < grid - margin ? 1 - (grid - stop) / schedule->step : 1;
    const double length = (reached - schedule->fraction) * schedule->step;
    schedule->whole += reached == 1;
    schedule->fraction = reached == 1 ? 0 : reached;
    schedule->from = schedule->time;
    schedule->time = stop <= grid + margin ? stop : grid;
    settle_what_is_due(schedule, parameters);
    return length;
}

void schedule_adapt(Schedule *schedule, const Parameters *parameters)
{
    const double to = schedule->time;
    schedule->time = schedule->from;
    schedule->outputs = 0;
    settle_what_is_due(schedule, parameters);
    schedule->time = to;
    settle_what_is_due(schedule, parameters);
    if (schedule->step == parameters->time.step)
        return;
    schedule->step = parameters->time.step;
    const double span = to - schedule->start, margin = slack(schedule, to);
    schedule->whole = (uint64_t)((span + margin) / schedule->step);
    const double rest = span - (double)schedule->whole * schedule->step;
    schedule->fraction = rest > margin ? rest / schedule->step : 0;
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
