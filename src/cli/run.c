/* orbis run: substeps from the start or a checkpoint to the end, with the output that is due after each. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/collision.h"
#include "analysis/power.h"
#include "cli/commands.h"
#include "cli/dry_run.h"
#include "cli/machine.h"
#include "cli/run_state.h"
#include "cli/say.h"
#include "io/subsample.h"
#include "mpi/comm.h"

static const Due everything = {.snapshot = true, .diagnostics = true};

/* The steps may run out within a stride, but only where all bodies are synchronised. */
static bool has_ended(const Run *run)
{
    return (integrator_arrived(run->integrator) && run->schedule.time >= run->parameters->time.end) ||
           (run_is_out_of_steps(run) && run->integrator->active_level == 0);
}

static bool write_power(const Run *run, uint64_t number, Error *error)
{
    const size_t side = power_mesh_side(run->parameters, run->integrator->body_count);
    char *path = run_folder_power(run->parameters->output.dir, number);
    const bool written = !side || power_write(path, &run->snapshot, side, error);
    free(path);
    return written;
}

static bool write_snapshot(Run *run, Error *error)
{
    const OutputSettings *output = &run->parameters->output;
    const uint64_t number = run->milestone.written.snapshots++;
    const bool whole = output->subsample == 1 || number == 0 || has_ended(run) ||
                       (output->whole_every && number % output->whole_every == 0);
    Bodies *sample = whole ? NULL : subsample_of(run->snapshot.bodies, output->subsample);
    const Snapshot snapshot = {whole ? run->snapshot.bodies : sample, run->snapshot.header};
    char *path = run_folder_snapshot(output->dir, number);
    const bool written =
        folder_lock_check(run->lock, error) &&
        snapshot_write_durably(path, &snapshot, 1 / run_velocity_ratio(run), run->parameters, error) &&
        write_power(run, number, error);
    free(path);
    bodies_destroy(sample);
    timers_charge(&run->timers, PHASE_OUTPUT);
    return written;
}

/* The bodies must be synchronised. Writes nothing twice for one time. */
static bool record(Run *run, Due due, Error *error)
{
    Due *recorded = &run->milestone.recorded;
    due = (Due){due.snapshot && !recorded->snapshot, due.diagnostics && !recorded->diagnostics};
    *recorded = (Due){due.snapshot || recorded->snapshot, due.diagnostics || recorded->diagnostics};
    const bool measured = due.diagnostics || run->may_collide || run->log.comoving;
    const Conserved before = run->conserved;
    if (measured)
        run->conserved = run_measure(run);
    const Residence *settled = due.diagnostics ? gravity_residence(run->system.gravity) : NULL;
    if (due.snapshot || run->may_collide ||
        (due.diagnostics && observer_draws(run->observer, run->snapshot.header.time)))
        gravity_fetch(run->system.gravity);
    if (run->log.comoving && integrator_arrived(run->integrator))
        run->log.cosmic = cosmic_energy_advanced(run->log.cosmic, &run->conserved, run->snapshot.header.time);
    if (run->may_collide && !collision_check(run->snapshot.bodies, &before, &run->conserved, error))
        return false;
    if (due.diagnostics && !observer_record(run->observer, &run->snapshot, settled, error))
        return false;
    timers_charge(&run->timers, PHASE_DIAGNOSTICS);
    if (due.snapshot && run->parameters->output.snapshots && !write_snapshot(run, error))
        return false;
    const bool logged = !due.diagnostics || run_log_state(&run->log, run->integrator,
                                                          run->snapshot.header.time, &run->conserved, error);
    timers_charge(&run->timers, PHASE_DIAGNOSTICS);
    return logged;
}

static const char *symbol_of(const Run *run) { return time_symbol(run->snapshot.header.comoving); }

static void announce_universe(const Run *run)
{
    const SnapshotHeader *header = &run->snapshot.header;
    if (!header->comoving)
        return;
    const double curvature = 1 - header->omega_matter - header->omega_lambda;
    say("A box of %.4g Mpc/h in %s universe: omega_matter %g, omega_lambda %g",
        header->box_size * header->units.length / (1e3 * CGS_KILOPARSEC),
        fabs(curvature) < 1e-3 ? "a flat"
        : curvature > 0        ? "an open"
                               : "a closed",
        header->omega_matter, header->omega_lambda);
}

static void announce_missed_outputs(const Run *run)
{
    const NumberList times = run->parameters->output.times;
    size_t missed = 0;
    for (size_t t = 0; t < times.count; t++)
        missed += times.values[t] < run->schedule.start - 1e-6 * fabs(run->schedule.start) ||
                  times.values[t] > run->parameters->time.end;
    if (missed)
        say("No snapshot for %zu of the %zu output times: they lie outside %s = %g to %g", missed,
            times.count, symbol_of(run), run->schedule.start, run->parameters->time.end);
}

static void announce(const Run *run)
{
    const GravityState *forces = gravity_state(run->system.gravity);
    say("Running %" PRIu64 " bodies from %s = %g to %g into %s; ranks: %d, threads each: %d, solver: %s (%s)",
        run->integrator->body_count, symbol_of(run), run->snapshot.header.time, run->parameters->time.end,
        run->parameters->output.dir, comm_size(), omp_get_max_threads(), forces->solver, forces->hardware);
    say_machine(strcmp(forces->device, "gpu") == 0 ? forces->hardware : NULL);
    announce_universe(run);
    announce_missed_outputs(run);
    if (forces->mesh)
        say("A mesh of %" PRIu64 " cells a side supplies the long range, split off at r_s = %.3g",
            forces->mesh, forces->split_scale);
    if (forces->checks)
        say("Force error on %zu bodies: %.2g at the 99th percentile, %.2g at worst", forces->error.sample,
            forces->error.p99, forces->error.worst);
}

static bool log_force_error(Run *run, Error *error)
{
    return run_log_force_error(&run->log, gravity_state(run->system.gravity), run->snapshot.header.time,
                               error);
}

static bool take_substep(Run *run, Error *error)
{
    Integrator *integrator = run->integrator;
    const Schedule *schedule = &run->schedule;
    if (integrator_arrived(integrator))
        integrator_begin_stride(integrator, schedule_next(&run->schedule, run->parameters));
    SnapshotHeader *header = &run->snapshot.header;
    if (header->comoving)
        integrator->epoch = (Epoch){&run->expansion, schedule->from, schedule->time};
    if (!integrator->advance(integrator, error))
        return false;
    const bool arrived = integrator_arrived(integrator);
    header->time = arrived ? schedule->time
                           : time_after(header->comoving, schedule->from, stride_elapsed(integrator->stride));
    header->redshift = header->comoving ? 1 / header->time - 1 : 0;
    run->milestone.steps = integrator->effort.steps;
    run->milestone.recorded = (Due){0};
    progress_show(&run->progress, run->snapshot.header.time, integrator->effort.steps, run->log.energy_error);
    return log_force_error(run, error) && (!arrived || has_ended(run) || record(run, schedule->due, error));
}

/* Until the end, or until `cause` says to stop. Every job takes at least one substep. */
static bool evolve(Run *run, AlarmCause *cause, Error *error)
{
    if (run->schedule.time == run->schedule.start &&
        !(log_force_error(run, error) && record(run, everything, error)))
        return false;
    job_log_start(&run->job, run->integrator, run->alarm.began);
    for (bool more = !has_ended(run); more;) {
        if (!take_substep(run, error))
            return false;
        *cause = has_ended(run) ? ALARM_NONE : alarm_poll(&run->alarm, run->milestone.recorded.snapshot);
        more = !has_ended(run) && *cause < ALARM_TIME_LIMIT;
        job_log_substep(&run->job, more);
        if (*cause == ALARM_CHECK_LOCK && !folder_lock_check(run->lock, error))
            return false;
        if (*cause != ALARM_CHECKPOINT)
            continue;
        if (!run_checkpoint(run, CHECKPOINT_NEWEST, true, error))
            return false;
        alarm_checkpoint_written(&run->alarm);
    }
    job_log_stop(&run->job);
    const bool ended = has_ended(run);
    return (!ended || record(run, everything, error)) &&
           run_checkpoint(run, CHECKPOINT_NEWEST, !ended || run->parameters->checkpoint.final, error) &&
           job_log_write(&run->job, run->parameters->output.dir, run->snapshot.header.time, error);
}

static bool carry_out(Run *run, Error *error)
{
    const double *time = &run->snapshot.header.time;
    announce(run);
    run->integrator->may_reside = true;
    run->progress =
        progress_start(run->snapshot.header.comoving, run->schedule.start, *time, run->parameters->time.end);
    alarm_arm(&run->alarm, run->integrator->body_count);
    AlarmCause cause = ALARM_NONE;
    const bool fine = evolve(run, &cause, error);
    progress_clear(&run->progress);
    if (!fine) {
        const Error failure = *error;
        *error = (Error){0};
        return error_failure(error, "at %s = %.10g, %s. The output so far is in %s", symbol_of(run), *time,
                             failure.message, run->parameters->output.dir);
    }
    if (cause >= ALARM_TIME_LIMIT) {
        error_record(error, STATUS_STOPPED,
                     "stopped at %s = %.10g %s, with a checkpoint in %s; the same command resumes",
                     symbol_of(run), *time, alarm_reason(cause), run->parameters->output.dir);
        return false;
    }
    say("%s at %s = %g after %" PRIu64 " steps and %s; largest |dE/E| = %.2g",
        *time < run->parameters->time.end ? "Reached time.max_steps" : "Finished", symbol_of(run), *time,
        run->milestone.steps, duration_of(omp_get_wtime() - run->progress.began).text,
        run->log.worst_energy_error);
    return true;
}

bool command_run(const Arguments *arguments, Error *error)
{
    if (arguments->dry_run)
        return dry_run(arguments->parameters, error);
    Run run = {.parameters = arguments->parameters,
               .alarm = alarm_create(&arguments->parameters->checkpoint)};
    const bool done = run_open(&run, error) && (!run.integrator || carry_out(&run, error));
    if (done && !run.integrator)
        say("The run in %s is already finished, at %s = %g after %" PRIu64 " steps; a larger %s continues it",
            run.parameters->output.dir, symbol_of(&run), run.snapshot.header.time, run.milestone.steps,
            run.snapshot.header.time < run.parameters->time.end ? "time.max_steps" : "time.end");
    run_close(&run);
    return done;
}
