#include "integrators/mesh_step.h"

#include <stdlib.h>

#include "core/memory.h"
#include "core/threads.h"
#include "core/vector.h"
#include "mpi/comm.h"

/* In one step, bodies at the rms speed move this share of the split scale. */
#define MOST_DISPLACEMENT 0.25

enum { BLOCK = 8192 };

/* Blocks give the sums one order, whatever the number of threads. */
static MeshSums sum_on_host(const Bodies *bodies, LongRange mesh)
{
    const size_t blocks = bodies->count / BLOCK + 1;
    MeshSums *parts = memory_zeroed(blocks, sizeof *parts), all = {0};
#pragma omp parallel for if (blocks > 1)
    for (size_t b = 0; b < blocks; b++) {
        const Span span = span_share(bodies->count, b, blocks);
        MeshSums part = {0};
        for (size_t i = span.first; i < span.end; i++)
            add_mesh_sums(&part, mesh_sums_of(bodies->velocity, mesh.acceleration, i));
        parts[b] = part;
    }
    for (size_t b = 0; b < blocks; b++)
        add_mesh_sums(&all, parts[b]);
    free(parts);
    return all;
}

/* About their mean. */
static double rms_speed(const MeshSums *own, size_t bodies)
{
    enum { SPEED2 = 3, COUNT, SUMS };
    double all[SUMS] = {own->velocity[0], own->velocity[1], own->velocity[2], own->speed2, (double)bodies};
    comm_sum(all, SUMS);
    return sqrt(fmax(0, all[SPEED2] - vector_dot(all, all) / all[COUNT]) / all[COUNT]);
}

/* The long range is gravity softened on the split scale, so the bodies' own rule applies to it too. */
double mesh_step_rate(const System *system, double eta, double drift)
{
    const Residence *residence = gravity_residence(system->gravity);
    const LongRange mesh = gravity_long_range(system->gravity);
    MeshSums sums =
        residence ? residence->gpu->sum_for_mesh(residence->replica) : sum_on_host(system->bodies, mesh);
    comm_max(&sums.pull2, 1);
    const double split = gravity_state(system->gravity)->split_scale;
    return fmax(drift * rms_speed(&sums, system->bodies->count) / (MOST_DISPLACEMENT * split),
                sqrt(acceleration_rate2(eta, split, mesh.unit * sqrt(sums.pull2))));
}

void mesh_step_open(const System *system, double duration)
{
    const Residence *residence = gravity_residence(system->gravity);
    const LongRange mesh = gravity_long_range(system->gravity);
    if (residence) {
        double of_level[LEVELS];
        for (int level = 0; level < LEVELS; level++)
            of_level[level] = duration;
        residence->gpu->kick_by_mesh(residence->replica, mesh.unit, of_level);
        residence->gpu->add_mesh(residence->replica, -mesh.unit, 0);
        return;
    }
    const Bodies *bodies = system->bodies;
#pragma omp parallel if (bodies->count > THREADS_WORTHWHILE)
    for (int k = 0; k < 3; k++) {
#pragma omp for simd nowait
        for (size_t i = 0; i < bodies->count; i++) {
            const double pull = mesh.unit * mesh.acceleration[k][i];
            bodies->velocity[k][i] += pull * duration;
            bodies->acceleration[k][i] -= pull;
        }
    }
}

void mesh_step_close(const System *system, const double duration[LEVELS])
{
    const Residence *residence = gravity_residence(system->gravity);
    const LongRange mesh = gravity_long_range(system->gravity);
    if (residence) {
        residence->gpu->kick_by_mesh(residence->replica, mesh.unit, duration);
        return;
    }
    const Bodies *bodies = system->bodies;
#pragma omp parallel for if (bodies->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < bodies->count; i++)
        for (int k = 0; k < 3; k++)
            bodies->velocity[k][i] += mesh.unit * mesh.acceleration[k][i] * duration[bodies->level[i]];
}
