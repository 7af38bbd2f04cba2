#include "integrators/motion.h"

#include "core/threads.h"
#include "integrators/step_limit.h"
#include "tree/kernels.h"

double motion_choose_levels(const System *system, const StepRule *rule, Trend *trend,
                            uint64_t population[LEVELS])
{
    const Residence *residence = gravity_residence(system->gravity);
    if (residence)
        return residence->gpu->choose_levels(residence->replica, rule, population);
    const Kernels *kernels = kernels_choose(VECTORS_AUTO);
    const GravityState *state = gravity_state(system->gravity);
    double fastest = 0;
#pragma omp parallel reduction(max : fastest) reduction(+ : population[:LEVELS]) if (state->active_count > THREADS_WORTHWHILE)
    {
        const Span own = threads_span(state->active_count);
        fastest = kernels->choose_levels(rule, system->bodies, state->active, own, trend, population);
    }
    return fastest;
}

void motion_deepen(const System *system, double least_mass, int level)
{
    const Residence *residence = gravity_residence(system->gravity);
    if (residence) {
        residence->gpu->deepen(residence->replica, least_mass, level);
        return;
    }
    const Bodies *bodies = system->bodies;
    const GravityState *state = gravity_state(system->gravity);
    for (size_t s = 0; s < state->active_count; s++)
        if (bodies->mass[state->active[s]] >= least_mass)
            bodies->level[state->active[s]] = (uint8_t)level;
}

void motion_kick(const System *system, const double duration[LEVELS])
{
    const Residence *residence = gravity_residence(system->gravity);
    if (residence) {
        residence->gpu->kick(residence->replica, duration);
        return;
    }
    const Bodies *bodies = system->bodies;
    const GravityState *state = gravity_state(system->gravity);
#pragma omp parallel for if (state->active_count > THREADS_WORTHWHILE)
    for (size_t s = 0; s < state->active_count; s++) {
        const uint32_t i = state->active[s];
        const double dt = duration[bodies->level[i]];
        for (int k = 0; k < 3; k++)
            bodies->velocity[k][i] += bodies->acceleration[k][i] * dt;
    }
}

void motion_drift(const System *system, double step)
{
    const Residence *residence = gravity_residence(system->gravity);
    if (residence) {
        residence->gpu->drift(residence->replica, step);
        return;
    }
    const Bodies *bodies = system->bodies;
#pragma omp parallel if (bodies->count > THREADS_WORTHWHILE)
    for (int k = 0; k < 3; k++) {
        double *position = bodies->position[k];
        const double *velocity = bodies->velocity[k];
#pragma omp for simd nowait
        for (size_t i = 0; i < bodies->count; i++)
            position[i] += velocity[i] * step;
    }
}
