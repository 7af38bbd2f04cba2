#include "cli/dry_run.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/plan.h"
#include "cli/start.h"
#include "gravity/division.h"
#include "io/checkpoint.h"
#include "mpi/comm.h"

/* What a rank needs beside its bodies, mostly for MPI and HDF5. */
#define RANK_BYTES 40e6

/* Counted from what src/gpu/replica.cu allocates: 76 for columns, 24 for results and scratch, 16
 * for nodes. */
#define DEVICE_BYTES_PER_BODY 116

/* The newest, the one before, and one that is being written. */
enum { CHECKPOINTS_AT_ONCE = 3 };

/* Any mesh adds the same columns. */
enum { SMALL_MESH = 32 };

/* Of a system without bodies, which has every column that the run will have. */
static size_t checkpoint_bytes(const Parameters *parameters, uint64_t total)
{
    GravitySettings settings = parameters->gravity;
    const bool quad = parameters->time.precision == ARITHMETIC_QUAD;
    settings.mesh = division_side(&settings, total) ? SMALL_MESH : 0;
    settings.box = 0;
    settings.solver =
        quad || gravity_solver_for(&settings, total) == SOLVER_DIRECT ? SOLVER_DIRECT : SOLVER_TREE;
    settings.device = DEVICE_CPU;
    settings.vectors = VECTORS_AUTO;
    Bodies *bodies = bodies_create(0);
    if (quad)
        bodies_add_quad(bodies);
    Timers timers = timers_start();
    Gravity *gravity = gravity_create(&settings, bodies, &timers, &(Error){0});
    Integrator *integrator =
        integrator_create(&(System){&parameters->time, &settings, bodies, gravity, &timers});
    const size_t bytes = checkpoint_size(bodies, total);
    integrator->destroy(integrator);
    gravity_destroy(gravity);
    bodies_destroy(bodies);
    return bytes;
}

static double snapshot_count(const Parameters *parameters, double start)
{
    const OutputSettings *output = &parameters->output;
    const double end = parameters->time.end;
    double between =
        output->interval > 0
            ? ceil(time_between(parameters->universe.comoving, start, end) / output->interval - 1e-9) - 1
            : 0;
    for (size_t t = 0; t < output->times.count; t++)
        between += output->times.values[t] > start && output->times.values[t] < end;
    return !output->snapshots ? 0 : end > start ? between + 2 : 1;
}

static double whole_snapshot_count(const OutputSettings *output, double count)
{
    if (count <= 2 || output->subsample == 1)
        return count;
    return 2 + (output->whole_every ? floor((count - 2) / (double)output->whole_every) : 0);
}

bool dry_run(Parameters *parameters, Error *error)
{
    uint64_t total;
    double start;
    if (!plan_check(parameters, error) || !start_survey(parameters, &total, &start, error) ||
        !plan_check_span(parameters, start, error))
        return false;
    const double host =
        (double)total * (double)plan_bytes_per_body(parameters, total) + RANK_BYTES * comm_size();
    const double checkpoint = (double)checkpoint_bytes(parameters, total),
                 snapshot = (double)snapshot_size(parameters, total);
    const double count = snapshot_count(parameters, start),
                 whole = whole_snapshot_count(&parameters->output, count);
    const double snapshots = snapshot * (whole + (count - whole) * parameters->output.subsample);
    if (comm_rank() != 0)
        return true;
    printf("folder         %s\nbodies         %" PRIu64 "\n", parameters->output.dir, total);
    printf("host memory    %.3g GB, or %.3g GB for each of %d ranks\n", host / 1e9, host / 1e9 / comm_size(),
           comm_size());
    const double device = (double)total * DEVICE_BYTES_PER_BODY;
    printf("device memory  %.3g GB, or %.3g GB a rank, if GPUs are used\n", device / 1e9,
           device / 1e9 / comm_size());
    printf("snapshots      %.3g GB in %.0f files\n", snapshots / 1e9, count);
    printf("checkpoints    %.3g GB each, and up to %d at once\n", checkpoint / 1e9, CHECKPOINTS_AT_ONCE);
    printf("disk           %.3g GB\n", (snapshots + CHECKPOINTS_AT_ONCE * checkpoint) / 1e9);
    return true;
}
