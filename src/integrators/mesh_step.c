#include "integrators/mesh_step.h"

#include <stdlib.h>

#include "core/memory.h"
#include "core/threads.h"
#include "core/vector.h"
#include "mpi/comm.h"

/* In one step, bodies at the rms speed move this share of the split scale. */
#define MOST_DISPLACEMENT 0.25

enum { BLOCK = 8192 };

typedef struct {
    double count, velocity[3], speed2;
} Moments;

/* About their mean. Blocks give the sums one order, whatever the number of threads. */
static double rms_speed(const Bodies *bodies)
{
    const size_t blocks = bodies->count / BLOCK + 1;
    Moments *parts = memory_zeroed(blocks, sizeof *parts), all = {.count = (double)bodies->count};
#pragma omp parallel for if (blocks > 1)
    for (size_t b = 0; b < blocks; b++) {
        const Span span = span_share(bodies->count, b, blocks);
        Moments part = {0};
        for (size_t i = span.first; i < span.end; i++)
            for (int k = 0; k < 3; k++) {
                part.velocity[k] += bodies->velocity[k][i];
                part.speed2 += bodies->velocity[k][i] * bodies->velocity[k][i];
            }
        parts[b] = part;
    }
    for (size_t b = 0; b < blocks; b++) {
        for (int k = 0; k < 3; k++)
            all.velocity[k] += parts[b].velocity[k];
        all.speed2 += parts[b].speed2;
    }
    free(parts);
    comm_sum((double *)&all, sizeof all / sizeof(double));
    const double mean2 = vector_dot(all.velocity, all.velocity) / all.count;
    return sqrt(fmax(0, all.speed2 - mean2) / all.count);
}

static double greatest_pull(const Bodies *bodies, LongRange mesh)
{
    double pull2 = 0;
#pragma omp parallel for reduction(max : pull2) if (bodies->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < bodies->count; i++) {
        const double a[3] = {mesh.acceleration[0][i], mesh.acceleration[1][i], mesh.acceleration[2][i]};
        pull2 = vector_dot(a, a) > pull2 ? vector_dot(a, a) : pull2;
    }
    comm_max(&pull2, 1);
    return mesh.unit * sqrt(pull2);
}

/* The long range is gravity softened on the split scale, so the bodies' own rule applies to it too. */
double mesh_step_rate(const System *system, double eta, double drift)
{
    gravity_release(system->gravity);
    const double split = gravity_state(system->gravity)->split_scale,
                 pull = greatest_pull(system->bodies, gravity_long_range(system->gravity));
    return fmax(drift * rms_speed(system->bodies) / (MOST_DISPLACEMENT * split),
                sqrt(acceleration_rate2(eta, split, pull)));
}

void mesh_step_open(const System *system, double duration)
{
    gravity_release(system->gravity);
    const Bodies *bodies = system->bodies;
    const LongRange mesh = gravity_long_range(system->gravity);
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
    gravity_release(system->gravity);
    const Bodies *bodies = system->bodies;
    const LongRange mesh = gravity_long_range(system->gravity);
#pragma omp parallel for if (bodies->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < bodies->count; i++)
        for (int k = 0; k < 3; k++)
            bodies->velocity[k][i] += mesh.unit * mesh.acceleration[k][i] * duration[bodies->level[i]];
}
