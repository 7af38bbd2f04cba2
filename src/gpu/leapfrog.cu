/* The leapfrog's loops over bodies, for those that stay on the device. The sinks are the active ones. */
#include "gpu/replica.cuh"
#include "gpu/warp.cuh"

struct Active {
    Columns bodies;
    const uint32_t *index;
    size_t count;
    double acceleration_unit;
    Background background;
};

static Active active_of(const Replica *replica)
{
    return Active{replica->columns, replica->sinks, replica->sink_count, replica->acceleration_unit,
                  replica->background};
}

__device__ static void whole_acceleration(const Active &active, uint32_t i, double acceleration[3])
{
    field_acceleration(active.bodies.field[i], active.acceleration_unit, acceleration);
    const BackgroundField fixed = background_at(active.background, active.bodies, i);
    for (int k = 0; k < 3; k++)
        acceleration[k] += fixed.acceleration[k];
}

struct HeavyList {
    unsigned count;
    HeavyBody bodies[MOST_HEAVIES];
};

struct Listing {
    Active active;
    StepRule rule;
    HeavyList *list;
};

/* Their order varies, but only the greatest of their effects on a body counts. */
static __global__ void list_heavies_kernel(Listing task)
{
    const Columns &bodies = task.active.bodies;
    for (const size_t s : own_items(task.active.count)) {
        const uint32_t i = task.active.index[s];
        if (bodies.mass[i] >= task.rule.heavies.least_mass)
            task.list->bodies[atomicAdd(&task.list->count, 1U)] =
                heavy_body(PhaseSpace{bodies.position, bodies.velocity}, i, bodies.mass[i],
                           task.rule.softening[bodies.type[i]]);
    }
}

size_t replica_list_heavies(Replica *replica, const StepRule *rule, HeavyBody heavies[MOST_HEAVIES])
{
    Listing task = {active_of(replica), *rule, zeroed<HeavyList>(&replica->answer, 1)};
    task.rule.heavies.bodies = NULL;
    launch_over(list_heavies_kernel, task.active.count, task);
    const size_t count = downloaded(&task.list->count);
    copy_to_host(heavies, task.list->bodies, count);
    return count;
}

struct Census {
    unsigned long long population[LEVELS];
    unsigned long long fastest; /* the bits of a double, which are in order since it is not negative */
};

struct Choosing {
    Active active;
    StepRule rule;
    Census *census;
};

static __global__ void __launch_bounds__(BLOCK_THREADS) choose_levels_kernel(Choosing task)
{
    const Columns &bodies = task.active.bodies;
    unsigned *population = &shared_as<unsigned>();
    if (threadIdx.x < LEVELS)
        population[threadIdx.x] = 0;
    __syncthreads();
    double fastest = 0;
    for (const size_t s : own_items(task.active.count)) {
        const uint32_t i = task.active.index[s];
        double a[3];
        whole_acceleration(task.active, i, a);
        const int type = bodies.type[i];
        const double rate2 = body_rate2(&task.rule, PhaseSpace{bodies.position, bodies.velocity}, i, type, a);
        const int level = body_next_level(&task.rule, &bodies.trend[i], rate2,
                                          task.rule.per_acceleration[type], bodies.level[i], a);
        bodies.level[i] = (uint8_t)level;
        atomicAdd(&population[level], 1U);
        fastest = fmax(fastest, rate2);
    }
    fastest = warp_greatest(fastest);
    if (lane() == 0)
        atomicMax(&task.census->fastest, (unsigned long long)__double_as_longlong(fastest));
    __syncthreads();
    if (threadIdx.x < LEVELS && population[threadIdx.x])
        atomicAdd(&task.census->population[threadIdx.x], (unsigned long long)population[threadIdx.x]);
}

double replica_choose_levels(Replica *replica, const StepRule *rule, uint64_t population[LEVELS])
{
    Choosing task = {active_of(replica), *rule, zeroed<Census>(&replica->answer, 1)};
    task.rule.heavies.bodies = uploaded(&replica->question, rule->heavies.bodies, rule->heavies.count);
    launch(choose_levels_kernel, blocks_over(task.active.count), BLOCK_THREADS, LEVELS * sizeof(unsigned),
           task);
    const Census census = downloaded(task.census);
    for (int level = 0; level < LEVELS; level++)
        population[level] += census.population[level];
    double fastest;
    memcpy(&fastest, &census.fastest, sizeof fastest);
    return fastest;
}

struct Deepening {
    Active active;
    double least_mass;
    int level;
};

static __global__ void deepen_kernel(Deepening task)
{
    for (const size_t s : own_items(task.active.count))
        if (task.active.bodies.mass[task.active.index[s]] >= task.least_mass)
            task.active.bodies.level[task.active.index[s]] = (uint8_t)task.level;
}

void replica_deepen(Replica *replica, double least_mass, int level)
{
    launch_over(deepen_kernel, replica->sink_count, Deepening{active_of(replica), least_mass, level});
}

struct Kick {
    Active active;
    double duration[LEVELS];
};

/* Here and in the drift, all of a body's loads come before its stores, so that they overlap. */
static __global__ void kick_kernel(Kick task)
{
    const Columns &bodies = task.active.bodies;
    for (const size_t s : own_items(task.active.count)) {
        const uint32_t i = task.active.index[s];
        const double dt = task.duration[bodies.level[i]];
        double a[3], velocity[3];
        whole_acceleration(task.active, i, a);
        for (int k = 0; k < 3; k++)
            velocity[k] = bodies.velocity[k][i] + a[k] * dt;
        for (int k = 0; k < 3; k++)
            bodies.velocity[k][i] = velocity[k];
    }
}

void replica_kick(Replica *replica, const double duration[LEVELS])
{
    Kick task = {active_of(replica), {}};
    memcpy(task.duration, duration, sizeof task.duration);
    launch_over(kick_kernel, task.active.count, task);
}

struct Drift {
    Columns bodies;
    double step;
};

static __global__ void drift_kernel(Drift task)
{
    for (const size_t i : own_items(task.bodies.count)) {
        double position[3];
        for (int k = 0; k < 3; k++)
            position[k] = task.bodies.position[k][i] + task.bodies.velocity[k][i] * task.step;
        for (int k = 0; k < 3; k++)
            task.bodies.position[k][i] = position[k];
    }
}

void replica_drift(Replica *replica, double step)
{
    launch_over(drift_kernel, replica->columns.count, Drift{replica->columns, step});
    replica->has_results = false;
}
