/* A system with its Gravity, and the promise that this must keep. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "gravity/gravity.h"
#include "mpi/comm.h"
#include "suite.h"
#include "systems.h"

typedef struct {
    const char *name;
    GravitySettings settings;
    TestSystem system;
    Bodies *bodies;
    Gravity *gravity;
    Timers timers;
} Trial;

static inline void compute(Trial *trial, GravityRequest request)
{
    Error error = {0};
    ck_assert_msg(gravity_compute(trial->gravity, request, &error), "%s: %s", trial->name, error.message);
    ck_assert_uint_eq(comm_total(trial->bodies->count), trial->system.count);
    trial->system.split_scale = gravity_state(trial->gravity)->split_scale;
}

/* With the forces computed. */
static inline Trial *trial_start(const Shape *shape, GravitySettings settings)
{
    Trial *trial = memory_allocate(1, sizeof *trial);
    *trial = (Trial){.name = shape->name, .settings = settings, .system = system_create(shape)};
    memcpy(trial->settings.softening, shape->softening, sizeof shape->softening);
    trial->settings.constant = 0.7;
    trial->settings.accuracy = settings.accuracy > 0 ? settings.accuracy : 1e-3;
    trial->bodies = system_deal(&trial->system);
    Error error = {0};
    trial->gravity = gravity_create(&trial->settings, trial->bodies, &trial->timers, &error);
    ck_assert_msg(trial->gravity, "%s", error.message);
    compute(trial, (GravityRequest){0});
    return trial;
}

static inline void trial_end(Trial *trial)
{
    gravity_destroy(trial->gravity);
    bodies_destroy(trial->bodies);
    free(trial->system.bodies);
    free(trial);
}

static inline Errors errors_of(const Trial *trial, int level)
{
    return system_errors(&trial->system, &trial->settings, trial->bodies, level);
}

static inline void assert_promise(const Trial *trial, int level)
{
    const Errors errors = errors_of(trial, level);
    const double accuracy = trial->settings.accuracy;
    ck_assert_msg(errors.p99 <= accuracy && errors.worst <= 20 * accuracy && errors.potential <= 3 * accuracy,
                  "%s, kernel %d, accuracy %g: p99 %.2g, worst %.2g, potential %.2g", trial->name,
                  trial->settings.kernel, accuracy, errors.p99, errors.worst, errors.potential);
}

static inline void try_promise(const Shape *shape, GravitySettings settings)
{
    Trial *trial = trial_start(shape, settings);
    assert_promise(trial, 0);
    trial_end(trial);
}

static inline void assert_same_bits(const Trial *a, const Trial *b)
{
    ck_assert_uint_eq(a->bodies->count, b->bodies->count);
    const size_t bytes = a->bodies->count * sizeof(double);
    ck_assert_mem_eq(a->bodies->id, b->bodies->id, bytes);
    ck_assert_mem_eq(a->bodies->acceleration[0], b->bodies->acceleration[0], bytes);
    ck_assert_mem_eq(a->bodies->potential, b->bodies->potential, bytes);
}

static inline void try_threads(const Shape *shape, GravitySettings settings)
{
    Trial *one = trial_start(shape, settings);
    omp_set_num_threads(3);
    Trial *three = trial_start(shape, settings);
    omp_set_num_threads(1);
    assert_same_bits(one, three);
    trial_end(one);
    trial_end(three);
}

static inline const Shape *shape_named(const char *name)
{
    int s = 0;
    while (s < shape_count - 1 && strcmp(shapes[s].name, name) != 0)
        s++;
    ck_assert_msg(strcmp(shapes[s].name, name) == 0, "no shape is named %s", name);
    return &shapes[s];
}
