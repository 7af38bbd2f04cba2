/* Times the forces of a substep in which 1% of the bodies are active, against a full evaluation.
 *     build/bench/substep SNAPSHOT SOFTENING                                                     */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/random.h"
#include "gravity/gravity.h"
#include "integrators/step_limit.h"
#include "io/snapshot.h"
#include "mpi/comm.h"

static double best_seconds(Gravity *gravity, GravityRequest request, Error *error)
{
    double best = INFINITY;
    for (int round = 0; round < 7; round++) {
        const double start = omp_get_wtime();
        gravity_compute(gravity, request, error);
        best = fmin(best, omp_get_wtime() - start);
    }
    return best;
}

/* The most accelerated, as time steps would choose them. */
static void activate_fastest(const Bodies *bodies)
{
    double low = 1e-30, high = 1e30;
    for (int round = 0; round < 40; round++) {
        const double middle = sqrt(low * high);
        size_t count = 0;
        for (size_t i = 0; i < bodies->count; i++)
            count += bodies->level[i] = acceleration_size(bodies, i) > middle;
        *(count > bodies->count / 100 ? &low : &high) = middle;
    }
}

static void compare(Gravity *gravity, const Bodies *bodies, Error *error)
{
    const GravityRequest substep = {.level = 1, .refit = true};
    const double full = best_seconds(gravity, (GravityRequest){0}, error);
    activate_fastest(bodies);
    const double fastest = best_seconds(gravity, substep, error);
    for (size_t i = 0; i < bodies->count; i++)
        bodies->level[i] = random_fraction(i) < 0.01;
    printf("full %.3f s; the most accelerated 1%%: %.1f%% of that; a random 1%%: %.1f%%\n", full,
           100 * fastest / full, 100 * best_seconds(gravity, substep, error) / full);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return STATUS_BAD_INPUT;
    comm_start(&argc, &argv);
    GravitySettings settings = {.device = DEVICE_CPU, .accuracy = 1e-3, .constant = 1};
    for (int type = 0; type < TYPE_COUNT; type++)
        settings.softening[type] = strtod(argv[2], NULL);
    Error error = {0};
    Snapshot snapshot = {0};
    Timers timers = timers_start();
    Gravity *gravity = NULL;
    if (snapshot_read(&(InputSettings){.file = argv[1]}, RUN_BYTES_PER_BODY, &snapshot, &(SnapshotSource){0},
                      &error) &&
        (gravity = gravity_create(&settings, snapshot.bodies, &timers, &error)))
        compare(gravity, snapshot.bodies, &error);
    fputs(error.message, stderr);
    gravity_destroy(gravity);
    bodies_destroy(snapshot.bodies);
    comm_finish();
    return (int)error.status;
}
