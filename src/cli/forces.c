/* orbis forces: one force evaluation, timed. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/start.h"
#include "cli/universe.h"
#include "integrators/integrator.h"
#include "mpi/comm.h"

typedef struct {
    double seconds; /* of the slowest rank */
    Timers phases;  /* the mean over ranks */
    Interactions interactions;
} Measurement;

static bool measure(Gravity *gravity, Timers *timers, Measurement *best, Error *error)
{
    comm_barrier();
    *timers = timers_start();
    const double start = timers->mark;
    if (!gravity_compute(gravity, (GravityRequest){.resident = true}, error))
        return false;
    double seconds = omp_get_wtime() - start;
    comm_max(&seconds, 1);
    comm_sum(timers->seconds, PHASE_COUNT);
    if (seconds < best->seconds)
        *best = (Measurement){.seconds = seconds, .phases = *timers};
    best->interactions = gravity_interactions(gravity);
    return true;
}

static void print_report(const GravityState *state, const Measurement *best, uint64_t bodies)
{
    printf("{\"seconds\": %.6g, \"bodies\": %" PRIu64 ", \"ranks\": %d, \"threads\": %d, \"device\": \"%s\", "
           "\"solver\": \"%s\", \"vectors\": \"%s\", \"mesh\": %" PRIu64
           ", \"interactions\": %.0f, \"imbalance\": %.4f, "
           "\"error_p99\": %.3g, \"error_max\": %.3g, \"phases\": {",
           best->seconds, bodies, comm_size(), omp_get_max_threads(), state->device, state->solver,
           state->vectors, state->mesh, best->interactions.priced, best->interactions.imbalance,
           state->error.p99, state->error.worst);
    for (Phase phase = 0; phase < PHASE_INTEGRATE; phase++)
        printf("%s\"%s\": %.6f", phase ? ", " : "", phase_name(phase),
               best->phases.seconds[phase] / comm_size());
    puts("}}");
}

static bool evaluate(const Arguments *arguments, const Snapshot *snapshot, Error *error)
{
    Timers timers = timers_start();
    Gravity *gravity = gravity_create(&arguments->parameters->gravity, snapshot->bodies, &timers, error);
    if (gravity && snapshot->header.comoving) {
        const Expansion expansion = universe_expansion(arguments->parameters, &snapshot->header);
        system_cap_softening(&(System){.physics = &arguments->parameters->gravity, .gravity = gravity},
                             &expansion, snapshot->header.time);
    }
    bool done = gravity && gravity_compute(gravity, (GravityRequest){.resident = true}, error);
    Measurement best = {.seconds = INFINITY};
    for (uint64_t round = 0; done && round < arguments->repeat; round++)
        done = measure(gravity, &timers, &best, error);
    if (done)
        gravity_fetch(gravity);
    done = done &&
           (!arguments->output || snapshot_write(arguments->output, snapshot, arguments->parameters, error));
    const uint64_t bodies = comm_total(snapshot->bodies->count);
    if (done && comm_rank() == 0)
        print_report(gravity_state(gravity), &best, bodies);
    gravity_destroy(gravity);
    return done;
}

bool command_forces(const Arguments *arguments, Error *error)
{
    Parameters *parameters = arguments->parameters;
    parameters->output.acceleration = parameters->output.potential = true;
    if (arguments->output && !snapshot_check_output(arguments->output, parameters, error))
        return false;
    Snapshot snapshot = {0};
    const bool done = start_simulation(parameters, &snapshot, error) && evaluate(arguments, &snapshot, error);
    bodies_destroy(snapshot.bodies);
    return done;
}
