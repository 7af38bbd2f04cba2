#include "integrators/motion.h"

#include "core/threads.h"
#include "integrators/step_limit.h"

/* Short loops over a few bodies overlap their divisions and roots. */
enum { FEW = 64 };

double motion_choose_levels(const System *system, const StepRule *rule, Trend *trend,
                            uint64_t population[LEVELS])
{
    const Residence *residence = gravity_residence(system->gravity);
    if (residence)
        return residence->gpu->choose_levels(residence->replica, rule, population);
    const Bodies *bodies = system->bodies;
    const GravityState *state = gravity_state(system->gravity);
    double fastest = 0;
#pragma omp parallel for reduction(max : fastest) reduction(+ : population[:LEVELS]) if (state->active_count > THREADS_WORTHWHILE)
    for (size_t first = 0; first < state->active_count; first += FEW) {
        const StepRule own = *rule; /* which no store can change */
        const uint32_t *active = state->active + first;
        const size_t count = state->active_count - first < FEW ? state->active_count - first : FEW;
        double rate[FEW];
        for (size_t s = 0; s < count; s++) {
            const double rate2 = step_rate2(&own, bodies, active[s]);
            rate[s] = sqrt(rate2) * own.unit;
            fastest = rate2 > fastest ? rate2 : fastest;
        }
        for (size_t s = 0; s < count; s++) {
            const uint32_t i = active[s];
            const double a[3] = {bodies->acceleration[0][i], bodies->acceleration[1][i],
                                 bodies->acceleration[2][i]};
            rate[s] = body_next_rate(&own, &trend[i], rate[s], bodies->type[i], bodies->level[i], a);
        }
        for (size_t s = 0; s < count; s++) {
            const int level = level_for_rate(&own, rate[s]);
            bodies->level[active[s]] = (uint8_t)level;
            population[level]++;
        }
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
