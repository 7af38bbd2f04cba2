#include "integrators/schedule.h"

#include "core/expansion.h"

/* Two times that differ by no more than rounding are one. */
static double slack(const Schedule *schedule, const Parameters *parameters, double time)
{
    return 1e-9 * schedule->step * (parameters->universe.comoving ? time : 1) +
           1e-15 * (fabs(time) + fabs(schedule->start));
}

static double after_start(const Schedule *schedule, const Parameters *parameters, double span)
{
    return time_after(parameters->universe.comoving, schedule->start, span);
}

static double next_output(const Schedule *schedule, const Parameters *parameters)
{
    const OutputSettings *output = &parameters->output;
    if (output->interval > 0)
        return after_start(schedule, parameters, (double)(schedule->outputs + 1) * output->interval);
    return schedule->outputs < output->times.count ? output->times.values[schedule->outputs] : INFINITY;
}

/* The latest that counts as the present time. */
static double nearly_now(const Schedule *schedule, const Parameters *parameters)
{
    return schedule->time + slack(schedule, parameters, schedule->time);
}

static uint64_t intervals_passed(const Schedule *schedule, const Parameters *parameters, double interval)
{
    return (uint64_t)(time_between(parameters->universe.comoving, schedule->start,
                                   nearly_now(schedule, parameters)) /
                      interval);
}

/* Returns whether any time was reached. */
static bool pass_outputs(Schedule *schedule, const Parameters *parameters)
{
    const uint64_t before = schedule->outputs;
    while (next_output(schedule, parameters) <= nearly_now(schedule, parameters))
        schedule->outputs++;
    return schedule->outputs > before;
}

static bool pass_diagnostics(Schedule *schedule, const Parameters *parameters)
{
    const uint64_t before = schedule->diagnostics;
    schedule->diagnostics = intervals_passed(schedule, parameters, parameters->output.diagnostics_interval);
    return schedule->diagnostics > before;
}

Schedule schedule_create(const Parameters *parameters, double start)
{
    Schedule schedule = {.start = start, .step = parameters->time.step, .from = start, .time = start};
    pass_outputs(&schedule, parameters);
    return schedule;
}

static void settle_what_is_due(Schedule *schedule, const Parameters *parameters)
{
    schedule->due.snapshot = pass_outputs(schedule, parameters);
    schedule->due.diagnostics = parameters->output.diagnostics_interval == 0 ||
                                pass_diagnostics(schedule, parameters) || schedule->due.snapshot;
}

double schedule_next(Schedule *schedule, const Parameters *parameters)
{
    const double end = parameters->time.end, output = next_output(schedule, parameters);
    const double grid = after_start(schedule, parameters, (double)(schedule->whole + 1) * schedule->step);
    const double margin = slack(schedule, parameters, grid), stop = output < end - margin ? output : end;
    const double reached = stop < grid - margin
                               ? 1 - time_between(parameters->universe.comoving, stop, grid) / schedule->step
                               : 1;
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
    schedule->whole = intervals_passed(schedule, parameters, schedule->step);
    const bool comoving = parameters->universe.comoving;
    const double rest =
        time_between(comoving, schedule->start, to) - (double)schedule->whole * schedule->step;
    schedule->fraction =
        rest > time_between(comoving, to, nearly_now(schedule, parameters)) ? rest / schedule->step : 0;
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
