/* orbis run: strides from the start to the end, with the output that is due after each. */
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/collision.h"
#include "cli/commands.h"
#include "cli/observer.h"
#include "cli/plan.h"
#include "cli/progress.h"
#include "cli/run_log.h"
#include "cli/say.h"
#include "cli/start.h"
#include "core/memory.h"
#include "integrators/schedule.h"
#include "io/run_folder.h"
#include "mpi/comm.h"

typedef struct {
    Parameters *parameters;
    Snapshot snapshot; /* its time is that of the latest synchronisation */
    Timers timers;
    System system;
    Integrator *integrator;
    Schedule schedule;
    RunLog log;
    Observer *observer;
    Progress progress;
    Conserved conserved; /* as last measured */
    uint64_t snapshots;  /* written so far */
    bool may_collide;
} Run;

static Conserved measure(const Run *run)
{
    const Bodies *bodies = run->snapshot.bodies;
    return (bodies->quad.potential ? conserved_measure_quad : conserved_measure_double)(bodies,
                                                                                        run->system.physics);
}

static bool write_snapshot(Run *run, Error *error)
{
    char *path = run_folder_snapshot(run->parameters->output.dir, run->snapshots++);
    const bool written = snapshot_write(path, &run->snapshot, run->parameters, error);
    free(path);
    timers_charge(&run->timers, PHASE_OUTPUT);
    return written;
}

static bool record(Run *run, PlannedStride due, Error *error)
{
    const Conserved before = run->conserved;
    if (due.diagnostics || run->may_collide)
        run->conserved = measure(run);
    if (run->may_collide && !collision_check(run->snapshot.bodies, &before, &run->conserved, error))
        return false;
    if (due.diagnostics && !observer_record(run->observer, &run->snapshot, error))
        return false;
    timers_charge(&run->timers, PHASE_DIAGNOSTICS);
    if (due.snapshot && !write_snapshot(run, error))
        return false;
    const bool logged = !due.diagnostics || run_log_state(&run->log, run->integrator,
                                                          run->snapshot.header.time, &run->conserved, error);
    timers_charge(&run->timers, PHASE_DIAGNOSTICS);
    return logged;
}

static bool has_unsoftened(const Run *run)
{
    const Bodies *bodies = run->snapshot.bodies;
    uint64_t count = 0;
    for (size_t i = 0; i < bodies->count; i++)
        count += run->system.physics->softening[bodies->type[i]] == 0;
    return comm_total(count) > 0;
}

static void announce(const Run *run)
{
    const GravityState *forces = gravity_state(run->system.gravity);
    say("Running %" PRIu64 " bodies from t = %g to %g into %s; ranks: %d, threads each: %d, solver: %s (%s)",
        comm_total(run->snapshot.bodies->count), run->snapshot.header.time, run->parameters->time.end,
        run->parameters->output.dir, comm_size(), omp_get_max_threads(), forces->solver, forces->vectors);
    if (forces->checks)
        say("Force error on %zu bodies: %.2g at the 99th percentile, %.2g at worst", forces->error.sample,
            forces->error.p99, forces->error.worst);
}

static bool set_up(Run *run, Error *error)
{
    Parameters *parameters = run->parameters;
    if (!plan_check(parameters, error) || !run_folder_prepare(parameters->output.dir, error) ||
        !start_simulation(parameters, &run->snapshot, error))
        return false;
    Bodies *bodies = run->snapshot.bodies;
    const double start = run->snapshot.header.time;
    if (!plan_forces(parameters, bodies, start, error))
        return false;
    if (parameters->time.precision == ARITHMETIC_QUAD)
        bodies_add_quad(bodies);
    run->timers = timers_start();
    run->system = (System){&parameters->time, &parameters->gravity, bodies,
                           gravity_create(&parameters->gravity, bodies, &run->timers, error), &run->timers};
    if (!run->system.gravity || !gravity_compute(run->system.gravity, (GravityRequest){0}, error) ||
        !plan_steps(parameters, &run->system, start, error))
        return false;
    run->integrator = integrator_create(&run->system);
    run->schedule = schedule_create(parameters, start);
    run->may_collide = !parameters->time.adaptive && has_unsoftened(run);
    run->conserved = measure(run);
    announce(run);
    return run_folder_claim(parameters, error) &&
           run_log_open(&run->log, parameters->output.dir, &run->conserved, error) &&
           (run->observer = observer_create(parameters, &run->snapshot, error));
}

static bool out_of_steps(const Run *run)
{
    const uint64_t most = run->parameters->time.max_steps;
    return most && run->integrator->effort.steps >= most;
}

/* Ends early, at the end of a shared step, if the steps run out. */
static bool cross_stride(Run *run, Error *error)
{
    Integrator *integrator = run->integrator;
    double *time = &run->snapshot.header.time;
    const double start = *time;
    PlannedStride stride = schedule_next(&run->schedule, run->parameters);
    integrator_begin_stride(integrator, stride.length);
    while (!integrator_arrived(integrator) && !out_of_steps(run)) {
        if (!integrator->advance(integrator, error))
            return false;
        *time =
            integrator_arrived(integrator) ? run->schedule.time : start + stride_elapsed(integrator->stride);
        progress_show(&run->progress, *time, integrator->effort.steps, run->log.energy_error);
        if (!run_log_force_error(&run->log, gravity_state(run->system.gravity), *time, error))
            return false;
    }
    if (out_of_steps(run))
        stride.snapshot = stride.diagnostics = true;
    return record(run, stride, error);
}

static bool evolve(Run *run, Error *error)
{
    const double *time = &run->snapshot.header.time, end = run->parameters->time.end;
    run->progress = progress_start(*time, end);
    bool fine = run_log_force_error(&run->log, gravity_state(run->system.gravity), *time, error) &&
                record(run, (PlannedStride){.snapshot = true, .diagnostics = true}, error);
    while (fine && *time < end && !out_of_steps(run))
        fine = cross_stride(run, error);
    progress_clear(&run->progress);
    if (!fine) {
        const Error cause = *error;
        *error = (Error){0};
        return error_failure(error, "at t = %.10g, %s. The output so far is in %s", *time, cause.message,
                             run->parameters->output.dir);
    }
    say("%s at t = %g after %" PRIu64 " steps and %s; largest |dE/E| = %.2g",
        *time < end ? "Reached time.max_steps" : "Finished", *time, run->integrator->effort.steps,
        duration_of(omp_get_wtime() - run->progress.began).text, run->log.worst_energy_error);
    return true;
}

bool command_run(const Arguments *arguments, Error *error)
{
    Run run = {.parameters = arguments->parameters};
    const bool done = set_up(&run, error) && evolve(&run, error);
    observer_destroy(run.observer);
    run_log_close(&run.log);
    if (run.integrator)
        run.integrator->destroy(run.integrator);
    gravity_destroy(run.system.gravity);
    bodies_destroy(run.snapshot.bodies);
    return done;
}
