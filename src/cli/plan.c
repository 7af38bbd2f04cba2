#include "cli/plan.h"

#include <inttypes.h>

#include "analysis/power.h"
#include "cli/say.h"
#include "integrators/schedule.h"
#include "integrators/shared_step.h"
#include "integrators/step_limit.h"
#include "io/capacity.h"
#include "io/type_counts.h"
#include "mpi/comm.h"

/* A step changes a velocity by a tenth or less, so forces may err by this many times its tolerance. */
#define FORCE_ERROR_PER_TOLERANCE 10

#define EXACT_TOLERANCE 1e-10
#define BEST_ACCURACY 1e-5

/* A tolerance turns the default solver into the direct sum only up to this many bodies. */
enum { MOST_BODIES_SUMMED = 65536 };

/* In ln a. */
#define COMOVING_STEP 0.025
#define LONGEST_COMOVING_STEP 0.5

#define MOST_STRIDES 1e12
#define MOST_SNAPSHOTS 1e6

static bool controls_error(const TimeSettings *time)
{
    return time->adaptive && integrator_is_embedded(time->integrator);
}

bool plan_check(const Parameters *parameters, Error *error)
{
    const TimeSettings *time = &parameters->time;
    const bool quad = time->precision == ARITHMETIC_QUAD;
    if (!parameters_given(parameters, "time.end"))
        return error_input(error, "%s: the run has no end; give time.end%s",
                           parameters->file ? parameters->file : "command line",
                           parameters->universe.comoving ? " or time.end_redshift" : "");
    if (quad && parameters->gravity.solver != SOLVER_DIRECT && parameters_given(parameters, "gravity.solver"))
        return error_input(error, "%s: time.precision = quad needs gravity.solver = direct",
                           parameters_origin(parameters, "gravity.solver"));
    if (quad && parameters->gravity.background.count)
        return error_input(error,
                           "%s: a background is computed in double precision; leave time.precision out",
                           parameters_origin(parameters, "time.precision"));
    const double finest = quad ? 1e-33 : 1e-17;
    if (controls_error(time) && time->tolerance > 0 && time->tolerance < finest)
        return error_input(error, "%s: a time.tolerance of %g is lost in rounding; give at least %g%s",
                           parameters_origin(parameters, "time.tolerance"), time->tolerance, finest,
                           quad ? "" : ", or time.precision = quad");
    return true;
}

static bool check_softening(const Parameters *parameters, const uint64_t counts[TYPE_COUNT], Error *error)
{
    for (int type = 0; type < TYPE_COUNT; type++)
        if (counts[type] && parameters->gravity.softening[type] == 0 && parameters->time.adaptive &&
            !controls_error(&parameters->time))
            return error_input(
                error,
                "%s: bodies of type %d have no softening, from which their steps would follow; give them "
                "some, or use fixed steps (time.adaptive = no)%s",
                parameters_origin(parameters, "gravity.softening"), type,
                parameters->universe.comoving
                    ? ""
                    : " or an embedded method (such as time.integrator = dormand-prince)");
    return true;
}

static bool tighten_forces(Parameters *parameters, uint64_t bodies, Error *error)
{
    GravitySettings *gravity = &parameters->gravity;
    const double tolerance = parameters->time.tolerance, needed = FORCE_ERROR_PER_TOLERANCE * tolerance;
    if (!controls_error(&parameters->time) || tolerance == 0 ||
        gravity_solver_for(gravity, bodies) != SOLVER_FMM || needed > 0.999 * gravity->accuracy)
        return true;
    if (needed > 0.999 * BEST_ACCURACY) {
        gravity->accuracy = fmax(needed, BEST_ACCURACY);
        say("To meet time.tolerance, the forces are tightened: gravity.accuracy=%g", gravity->accuracy);
        return true;
    }
    if (bodies > MOST_BODIES_SUMMED || parameters_given(parameters, "gravity.solver"))
        return error_input(error,
                           "%s: a time.tolerance of %g is below the error of any tree; give at least %g, or "
                           "gravity.solver = direct",
                           parameters_origin(parameters, "time.tolerance"), tolerance,
                           BEST_ACCURACY / FORCE_ERROR_PER_TOLERANCE);
    gravity->solver = SOLVER_DIRECT;
    say("To meet time.tolerance, the forces are exact: gravity.solver=direct");
    return true;
}

static size_t stepping_bytes(const TimeSettings *time)
{
    if (time->precision == ARITHMETIC_QUAD)
        return RUN_BYTES_PER_BODY + sizeof(Bodies){0}.quad / sizeof(Quad *) * sizeof(Quad) +
               shared_step_bytes_per_body_quad(time->integrator);
    return RUN_BYTES_PER_BODY + (time->integrator == INTEGRATOR_LEAPFROG
                                     ? 0
                                     : shared_step_bytes_per_body_double(time->integrator));
}

size_t plan_bytes_per_body(const Parameters *parameters, uint64_t total)
{
    const double meshes =
        gravity_mesh_bytes(&parameters->gravity, total) + power_bytes(power_mesh_side(parameters, total));
    return stepping_bytes(&parameters->time) + (size_t)(meshes / (double)total);
}

bool plan_check_span(const Parameters *parameters, double start, Error *error)
{
    const double span = time_between(parameters->universe.comoving, start, parameters->time.end);
    if (parameters->time.end < start && parameters->universe.comoving)
        return error_input(
            error,
            "%s: the end is at the scale factor %g, but the bodies start at %g, or redshift %g; "
            "give a larger time.end, or a smaller time.end_redshift",
            parameters_origin(parameters, "time.end"), parameters->time.end, start, 1 / start - 1);
    if (parameters->time.end < start)
        return error_input(error, "%s: time.end is %g, but the bodies start at %g; give a later one",
                           parameters_origin(parameters, "time.end"), parameters->time.end, start);
    if (parameters->output.interval > 0 && span / parameters->output.interval > MOST_SNAPSHOTS)
        return error_input(error, "%s: output.interval would give more than %g snapshots; lengthen it",
                           parameters_origin(parameters, "output.interval"), MOST_SNAPSHOTS);
    return true;
}

bool plan_forces(Parameters *parameters, const Bodies *bodies, double start, Error *error)
{
    if (!plan_check_span(parameters, start, error))
        return false;
    if (parameters->time.precision == ARITHMETIC_QUAD)
        parameters->gravity.solver = SOLVER_DIRECT;
    uint64_t counts[TYPE_COUNT];
    count_types(bodies, counts);
    comm_sum_counts(counts, TYPE_COUNT);
    const uint64_t total = counts_total(counts);
    return check_softening(parameters, counts, error) && tighten_forces(parameters, total, error) &&
           capacity_check(parameters->measure.power_mesh ? "this measure.power_mesh" : "this time.integrator",
                          total, plan_bytes_per_body(parameters, total), error);
}

static bool settle_tolerance(Parameters *parameters, const GravityState *forces, Error *error)
{
    TimeSettings *time = &parameters->time;
    const bool classic = parameters->gravity.solver == SOLVER_TREE;
    const double finest =
        (classic ? forces->error.p99 : parameters->gravity.accuracy) / FORCE_ERROR_PER_TOLERANCE;
    if (time->tolerance == 0) {
        time->tolerance = forces->checks ? fmax(finest, EXACT_TOLERANCE) : EXACT_TOLERANCE;
        say("Tolerance derived from the forces' error: time.tolerance=%g", time->tolerance);
    }
    if (classic && time->tolerance < finest)
        return error_input(
            error,
            "%s: a time.tolerance of %g is lost in the tree's force error of %.2g; give at least %.1g, "
            "or another gravity.solver",
            parameters_origin(parameters, "time.tolerance"), time->tolerance, forces->error.p99, 2 * finest);
    return true;
}

bool plan_steps(Parameters *parameters, const System *system, double start, Error *error)
{
    TimeSettings *time = &parameters->time;
    const bool comoving = parameters->universe.comoving;
    const double given = time->step, span = time_between(comoving, start, time->end);
    if (comoving && given > LONGEST_COMOVING_STEP)
        return error_input(error,
                           "%s: time.step is in ln a, and %g is too long to follow the expansion; give at "
                           "most %g, or leave it out",
                           parameters_origin(parameters, "time.step"), given, LONGEST_COMOVING_STEP);
    if (given == 0) {
        const double derived = comoving ? COMOVING_STEP : derive_longest_step(system);
        time->step = fmax(time->min_step, isfinite(derived) ? derived : span > 0 ? span : 1);
    }
    if (given == 0 || time->adaptive)
        time->step = schedule_fitted_step(&parameters->output, time->step);
    if (time->step != given)
        say("%s: time.step=%.15g",
            given > 0  ? "Longest step shortened to divide the interval of output"
            : comoving ? "Longest step, in ln a"
                       : "Longest step derived from the system",
            time->step);
    if (time->min_step == 0)
        time->min_step = ldexp(time->step, -40);
    time->min_step = fmin(time->min_step, time->step);
    if (!time->max_steps && span / time->step > MOST_STRIDES)
        return error_input(error, "%s: time.end lies more than %g steps of %g away; check the units of both",
                           parameters_origin(parameters, "time.end"), MOST_STRIDES, time->step);
    if (time->step < 1e-12 * fabs(start))
        return error_input(
            error, "a step of %g is lost in rounding at the time %g; start the bodies nearer to time 0",
            time->step, start);
    return !controls_error(time) || settle_tolerance(parameters, gravity_state(system->gravity), error);
}
