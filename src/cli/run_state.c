/* Brings a run's state into being, from its parameters or from a checkpoint, and saves it.
 *
 * The first file of a run is a checkpoint without bodies. So a folder's results always come with the
 * parameters that made them, and a run that died before its first real checkpoint just begins again. */
#include "cli/run_state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/plan.h"
#include "cli/say.h"
#include "cli/start.h"
#include "cli/universe.h"
#include "core/paths.h"
#include "io/capacity.h"
#include "io/checkpoint.h"
#include "mpi/comm.h"

static const char in_force_name[] = "keys.in_force", given_name[] = "keys.given";

static void list_outline(Run *run, Ledger *ledger)
{
    LEDGER_ADD(ledger, "run.milestone", run->milestone);
    LEDGER_ADD(ledger, "run.header", run->snapshot.header);
    LEDGER_ADD(ledger, "run.schedule", run->schedule);
}

static void list_details(Run *run, Ledger *ledger)
{
    LEDGER_ADD(ledger, "run.conserved", run->conserved);
    LEDGER_ADD(ledger, "run.may_collide", run->may_collide);
    run_log_list_state(&run->log, ledger);
    observer_list_state(run->observer, ledger);
    gravity_list_state(run->system.gravity, ledger);
    integrator_list_state(run->integrator, ledger);
}

bool run_checkpoint(Run *run, CheckpointAge age, bool with_bodies, Error *error)
{
    const char *folder = run->parameters->output.dir;
    if (!folder_lock_check(run->lock, error) || !run_folder_mark(folder, &run->milestone.written, error))
        return false;
    char *in_force = keys_in_force(run->parameters), *path = run_folder_checkpoint(folder, age),
         *previous = age == CHECKPOINT_NEWEST ? run_folder_checkpoint(folder, CHECKPOINT_PREVIOUS) : NULL;
    Ledger ledger = {0};
    ledger_append(&ledger, (LedgerEntry){in_force_name, in_force, strlen(in_force), false});
    ledger_append(&ledger, (LedgerEntry){given_name, run->given_keys, strlen(run->given_keys), false});
    list_outline(run, &ledger);
    if (with_bodies)
        list_details(run, &ledger);
    const bool written =
        checkpoint_write(path, previous, &ledger, with_bodies ? run->snapshot.bodies : NULL, error);
    free(ledger.entries);
    free(previous);
    free(path);
    free(in_force);
    timers_charge(&run->timers, PHASE_OUTPUT);
    return written;
}

static bool create_gravity(Run *run, Error *error)
{
    Parameters *parameters = run->parameters;
    Bodies *bodies = run->snapshot.bodies;
    if (parameters->time.precision == ARITHMETIC_QUAD)
        bodies_add_quad(bodies);
    if (run->snapshot.header.comoving)
        run->expansion = universe_expansion(parameters, &run->snapshot.header);
    run->timers = timers_start();
    run->system = (System){&parameters->time, &parameters->gravity, bodies,
                           gravity_create(&parameters->gravity, bodies, &run->timers, error), &run->timers};
    return run->system.gravity != NULL;
}

static void destroy_system(Run *run)
{
    observer_destroy(run->observer);
    if (run->integrator)
        run->integrator->destroy(run->integrator);
    gravity_destroy(run->system.gravity);
    bodies_destroy(run->snapshot.bodies);
    run->observer = NULL;
    run->integrator = NULL;
    run->system.gravity = NULL;
    run->snapshot.bodies = NULL;
}

static bool has_unsoftened(const Run *run)
{
    const Bodies *bodies = run->snapshot.bodies;
    uint64_t count = 0;
    for (size_t i = 0; i < bodies->count; i++)
        count += run->system.physics->softening[bodies->type[i]] == 0;
    return comm_total(count) > 0;
}

static void scale_velocities(const Bodies *bodies, double factor)
{
    for (int k = 0; k < 3 && factor != 1; k++)
        for (size_t i = 0; i < bodies->count; i++)
            bodies->velocity[k][i] *= factor;
}

static bool begin(Run *run, Error *error)
{
    Parameters *parameters = run->parameters;
    if (!start_simulation(parameters, &run->snapshot, error))
        return false;
    const double start = run->snapshot.header.time;
    scale_velocities(run->snapshot.bodies, run_velocity_ratio(run));
    if (!plan_forces(parameters, run->snapshot.bodies, start, error) || !create_gravity(run, error))
        return false;
    system_cap_softening(&run->system, &run->expansion, start);
    if (!gravity_compute(run->system.gravity, (GravityRequest){0}, error) ||
        !plan_steps(parameters, &run->system, start, error))
        return false;
    run->integrator = integrator_create(&run->system);
    run->observer = observer_create(parameters, start);
    run->schedule = schedule_create(parameters, start);
    run->may_collide = !parameters->time.adaptive && !run->snapshot.header.comoving && has_unsoftened(run);
    run->conserved = run_measure(run);
    run->log = run_log_start(&run->conserved, &run->snapshot.header);
    return true;
}

/* What has been found in the folder. */
typedef struct {
    KeyRecord keys; /* NULL without a checkpoint */
    int ranks;      /* that wrote it */
    char *damaged;  /* the path of a newer one that could not be used */
} Found;

static bool read_state(Run *run, const Checkpoint *checkpoint, void (*list)(Run *, Ledger *), Error *error)
{
    Ledger ledger = {0};
    list(run, &ledger);
    const bool read = checkpoint_read_ledger(checkpoint, &ledger, error);
    free(ledger.entries);
    return read;
}

static bool has_begun(const Run *run)
{
    return run->milestone.recorded.snapshot || run->schedule.time > run->schedule.start;
}

static bool is_over(const Run *run)
{
    return run->milestone.recorded.snapshot &&
           (run->snapshot.header.time == run->parameters->time.end || run_is_out_of_steps(run));
}

static bool read_system(Run *run, Checkpoint *checkpoint, const Found *found, Error *error)
{
    Parameters *parameters = run->parameters;
    const char *folder = parameters->output.dir;
    const uint64_t total = checkpoint_body_count(checkpoint);
    if (parameters->time.end < run->schedule.time)
        return error_input(
            error,
            "%s: time.end is %g, but the run in %s has got as far as %.15g; give at least that, "
            "or choose another output.dir",
            parameters_origin(parameters, "time.end"), parameters->time.end, folder, run->schedule.time);
    if (!total)
        return error_input(
            error,
            "the run in %s ended without a checkpoint of its bodies; give its last snapshot as "
            "input.file, and another output.dir",
            folder);
    if (!capacity_check(folder, total, RUN_BYTES_PER_BODY, error))
        return false;
    Bodies *bodies = run->snapshot.bodies = checkpoint_read_bodies(checkpoint, error);
    /* A new tolerance may call for another solver, which must be refused before its state is looked for. */
    if (!bodies || !start_again(parameters, &run->snapshot, error) ||
        !plan_forces(parameters, bodies, run->schedule.start, error) ||
        !keys_check(parameters, &found->keys, error) || !create_gravity(run, error))
        return false;
    run->log.comoving = run->snapshot.header.comoving;
    run->integrator = integrator_create(&run->system);
    run->observer = observer_create(parameters, run->schedule.start);
    return checkpoint_read_added_columns(checkpoint, bodies, error) &&
           read_state(run, checkpoint, list_details, error);
}

static bool read_checkpoint(Run *run, const char *path, Found *found, Error *error)
{
    Checkpoint *checkpoint = checkpoint_open(path, error);
    if (!checkpoint)
        return false;
    found->ranks = checkpoint_ranks(checkpoint);
    found->keys.in_force = checkpoint_read_text(checkpoint, in_force_name, error);
    found->keys.given = checkpoint_read_text(checkpoint, given_name, error);
    const bool read = found->keys.given && read_state(run, checkpoint, list_outline, error) &&
                      parameters_convert(run->parameters, run->snapshot.header.units, false, error) &&
                      keys_restore(run->parameters, &run->given_keys, &found->keys, error) &&
                      (!has_begun(run) || is_over(run) || read_system(run, checkpoint, found, error));
    checkpoint_close(checkpoint);
    return read;
}

/* Reads the newest checkpoint that is whole, if there are any. */
static bool find_checkpoint(Run *run, Found *found, Error *error)
{
    const char *folder = run->parameters->output.dir;
    for (CheckpointAge age = 0; age < CHECKPOINT_AGES && !found->keys.given; age++) {
        char *path = run_folder_checkpoint(folder, age);
        Error attempt = {0};
        if (comm_total(comm_rank() == 0 && path_is_file(path)) &&
            !read_checkpoint(run, path, found, &attempt)) {
            destroy_system(run);
            key_record_free(&found->keys);
            if (attempt.status != STATUS_FAILED) {
                *error = attempt;
                free(path);
                return false;
            }
            say("%s is damaged: %s", path, attempt.message);
            free(found->damaged);
            found->damaged = memory_printf("%s", path);
        } else if (found->damaged && found->keys.given) {
            say("Using the older checkpoint, %s", path);
        }
        free(path);
    }
    if (found->damaged && !found->keys.given)
        return error_input(error,
                           "%s has no checkpoint that can be read; give its last snapshot as input.file, and "
                           "another output.dir",
                           folder);
    return found->keys.given ||
           (run_folder_check_unused(folder, error) && observer_check_unused(run->parameters, error));
}

static bool resume(Run *run, const Found *found, Error *error)
{
    system_cap_softening(&run->system, &run->expansion,
                         integrator_arrived(run->integrator) ? run->schedule.time : run->schedule.from);
    if (!gravity_resume(run->system.gravity, run->integrator->active_level, found->ranks == comm_size(),
                        error) ||
        !plan_steps(run->parameters, &run->system, run->schedule.start, error))
        return false;
    schedule_adapt(&run->schedule, run->parameters);
    say("Resuming from the checkpoint at %s = %.10g, written by %d rank%s",
        time_symbol(run->snapshot.header.comoving), run->snapshot.header.time, found->ranks,
        found->ranks == 1 ? "" : "s");
    return true;
}

/* A damaged checkpoint must not become the previous one when the next is written. */
static void set_aside(const char *folder, const char *damaged)
{
    char *path = memory_printf("%s/checkpoint_damaged.hdf5", folder);
    if (comm_rank() == 0)
        rename(damaged, path);
    free(path);
}

static bool go_back_to_checkpoint(Run *run, const Found *found, Error *error)
{
    const char *folder = run->parameters->output.dir;
    if (found->damaged)
        set_aside(folder, found->damaged);
    char *changes = keys_changed(run->parameters, &found->keys, run->snapshot.header.time);
    if (changes)
        say("%.*s", (int)strlen(changes) - 1, changes);
    const bool done = run_folder_rewind(folder, &run->milestone.written, error) &&
                      (!changes || run_folder_append(folder, RUN_CHANGES, changes, error));
    free(changes);
    return done;
}

static bool get_ready(Run *run, const Found *found, Error *error)
{
    const bool resumed = run->integrator != NULL;
    if (found->keys.given && !resumed)
        say("The run has no checkpoint of its bodies yet, so it begins again");
    return (resumed ? resume(run, found, error) : begin(run, error)) && folder_lock_check(run->lock, error) &&
           (found->keys.given ? go_back_to_checkpoint(run, found, error)
                              : run_checkpoint(run, CHECKPOINT_PREVIOUS, false, error)) &&
           run_folder_write_parameters(run->parameters, error) &&
           run_log_open(&run->log, run->parameters->output.dir, error) &&
           observer_open(run->observer, &run->snapshot.header, error);
}

/* A run's own parameters.ini stands for the folder that it is in, also in a copy of that folder. */
static bool follow_own_parameters(Parameters *parameters, Error *error)
{
    const char *origin = parameters_origin(parameters, "output.dir");
    if (!parameters->file || !origin || !text_starts_with(text_of(origin), parameters->file))
        return true;
    char *folder = path_from(parameters->file, "."), *own = path_from(parameters->file, RUN_PARAMETERS),
         *checkpoint = run_folder_checkpoint(folder, CHECKPOINT_PREVIOUS);
    const bool moved =
        comm_total(comm_rank() == 0 && !strcmp(own, parameters->file) && path_is_file(checkpoint) &&
                   !path_same_file(folder, parameters->output.dir));
    const bool followed =
        !moved || parameters_set(parameters, text_of("output.dir"), text_of(folder), 0, error);
    free(checkpoint);
    free(own);
    free(folder);
    return followed;
}

bool run_open(Run *run, Error *error)
{
    Parameters *parameters = run->parameters;
    if (!plan_check(parameters, error) || !follow_own_parameters(parameters, error) ||
        !run_folder_make(parameters->output.dir, error))
        return false;
    run->lock = folder_lock_take(parameters->output.dir, error);
    run->given_keys = keys_given(parameters);
    Found found = {0};
    const bool opened =
        run->lock && find_checkpoint(run, &found, error) && (is_over(run) || get_ready(run, &found, error));
    key_record_free(&found.keys);
    free(found.damaged);
    return opened;
}

void run_close(Run *run)
{
    run_log_close(&run->log);
    destroy_system(run);
    folder_lock_release(run->lock);
    free(run->given_keys);
}
