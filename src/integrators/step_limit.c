#include "integrators/step_limit.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/memory.h"
#include "core/threads.h"
#include "mpi/comm.h"

/* A heavy body outweighs the median body by this power of two. */
enum { HEAVY_OCTAVES = 4 };

/* The longest step is about this fraction of the median body's dynamical time. A fixed step without softening
 * is that fraction of the shortest. */
#define MEDIAN_FRACTION (1.0 / 16)
#define UNSOFTENED_FRACTION (1.0 / 64)

/* Counts of positive numbers by their binary exponent. */
enum { OCTAVES = 2048, OCTAVE_OF_ONE = 1023 };

static int octave_of(double x) { return isnormal(x) ? ilogb(x) + OCTAVE_OF_ONE : x > 1 ? OCTAVES - 1 : 0; }

/* Sums the counts over ranks. Returns -1 if they are all zero. */
static int median_octave(uint64_t counts[OCTAVES])
{
    comm_sum_counts(counts, OCTAVES);
    uint64_t total = 0;
    for (int octave = 0; octave < OCTAVES; octave++)
        total += counts[octave];
    int median = -1;
    for (uint64_t below = 0; 2 * below < total;)
        below += counts[++median];
    return median;
}

Heavies heavies_find(const System *system)
{
    uint64_t counts[OCTAVES] = {0}, heavier = 0;
    for (size_t i = 0; i < system->bodies->count; i++)
        counts[octave_of(system->bodies->mass[i])]++;
    const int lightest = median_octave(counts) + HEAVY_OCTAVES;
    int octave = OCTAVES;
    while (octave > lightest && heavier + counts[octave - 1] <= MOST_HEAVIES)
        heavier += counts[--octave];
    return (Heavies){.least_mass = heavier ? ldexp(1, octave - OCTAVE_OF_ONE) : INFINITY};
}

StepRule step_rule(const System *system, Heavies heavies)
{
    StepRule rule = {.eta = system->time->eta, .constant = system->physics->constant, .heavies = heavies};
    memcpy(rule.softening, system->physics->softening, sizeof rule.softening);
    return rule;
}

static size_t list_heavies(const System *system, const StepRule *rule, HeavyBody own[MOST_HEAVIES])
{
    const Residence *residence = gravity_residence(system->gravity);
    if (residence)
        return residence->gpu->list_heavies(residence->replica, rule, own);
    const Bodies *bodies = system->bodies;
    const GravityState *state = gravity_state(system->gravity);
    size_t count = 0;
    for (size_t s = 0; s < state->active_count; s++) {
        const uint32_t i = state->active[s];
        if (bodies->mass[i] >= rule->heavies.least_mass)
            own[count++] = heavy_body((PhaseSpace){bodies->position, bodies->velocity}, i, bodies->mass[i],
                                      rule->softening[bodies->type[i]]);
    }
    return count;
}

void heavies_update(Heavies *heavies, const System *system)
{
    if (isinf(heavies->least_mass))
        return;
    HeavyBody own[MOST_HEAVIES];
    const StepRule rule = step_rule(system, *heavies);
    const size_t count = list_heavies(system, &rule, own);
    const Gathered all = comm_gather(own, count, sizeof *own);
    free(heavies->bodies);
    heavies->bodies = all.data;
    heavies->count = all.start[comm_size()];
    free(all.start);
}

void heavies_free(Heavies *heavies) { free(heavies->bodies); }

bool refuse_short_step(const Integrator *integrator, double step, Extreme urgency, Error *error)
{
    const TimeSettings *time = integrator->system.time;
    return error_failure(error,
                         "body %" PRIu64
                         " needs a step of %.3g, but the least is %.3g; lower time.min_step, raise "
                         "%s or, if it is colliding with another, raise gravity.softening",
                         comm_id_of_greatest(urgency.value, urgency.id), step, least_step(integrator),
                         integrator_is_embedded(time->integrator) ? "time.tolerance" : "time.eta");
}

/* potential / acceleration is the size of what a body feels, which it crosses at its own speed or at the
 * speed of falling. */
static double dynamical_rate(const Bodies *bodies, size_t i, const double mean_velocity[3])
{
    const double depth = fabs(bodies->potential[i]);
    double v2 = 0;
    for (int k = 0; k < 3; k++)
        v2 += pow(bodies->velocity[k][i] - mean_velocity[k], 2);
    return depth > 0 ? acceleration_size(bodies, i) / depth * sqrt(v2 > depth ? v2 : depth) : 0;
}

double derive_longest_step(const System *system)
{
    const Bodies *bodies = system->bodies;
    double mean[4] = {0}, fastest = 0;
    for (size_t i = 0; i < bodies->count; i++) {
        for (int k = 0; k < 3; k++)
            mean[k] += bodies->mass[i] * bodies->velocity[k][i];
        mean[3] += bodies->mass[i];
    }
    comm_sum(mean, 4);
    for (int k = 0; k < 3; k++) /* a background fixes the frame */
        mean[k] = mean[3] > 0 && !system->physics->background.count ? mean[k] / mean[3] : 0;
    Heavies heavies = heavies_find(system);
    heavies_update(&heavies, system);
    const StepRule rule = step_rule(system, heavies);
    uint64_t counts[OCTAVES] = {0};
    for (size_t i = 0; i < bodies->count; i++) {
        const double rate = dynamical_rate(bodies, i, mean);
        if (rate > 0)
            counts[octave_of(rate / MEDIAN_FRACTION)]++;
        if (!system->time->adaptive)
            fastest = fmax(fastest, system->physics->softening[bodies->type[i]] > 0
                                        ? sqrt(step_rate2(&rule, bodies, i))
                                        : rate / UNSOFTENED_FRACTION);
    }
    heavies_free(&heavies);
    comm_max(&fastest, 1);
    const int median = median_octave(counts),
              octave = median > octave_of(fastest) ? median : octave_of(fastest);
    return median < 0 ? INFINITY : ldexp(1, OCTAVE_OF_ONE - octave - 1);
}
