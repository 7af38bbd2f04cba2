/* A substep kicks the active bodies by half their steps, drifts everyone to the end of the shortest step,
 * and gives those whose steps end there their second kick.
 *
 * Drifting everyone is too dear when a handful of bodies need far shorter steps than the rest. Those then
 * form an inner system, a leapfrog of its own under their mutual forces, whose evolution takes the place of
 * their drift; the rest of their force kicks them at its two ends. This splits the Hamiltonian, as in
 * Pelupessy, Janes & Portegies Zwart (2012, New Astron. 17, 711), and is still symplectic. */
#include "integrators/leapfrog.h"

#include <stdlib.h>

#include "core/memory.h"
#include "integrators/mesh_step.h"
#include "integrators/motion.h"
#include "integrators/step_limit.h"
#include "mpi/comm.h"

enum { MOST_IN_STEP = 16 };

/* An inner system has at most one in this many bodies, of a system of at least that many, and spans so many
 * levels. */
enum { INNER_ONE_IN = 40, FEWEST_TO_SPLIT = 2048, INNER_LEVELS = 2 };

/* On a GPU, drifts are cheap and bringing the bodies back to the host is dear. So an inner system must span
 * this many levels, and the bodies are redistributed only after so many forces a body. */
enum { RESIDENT_INNER_LEVELS = 8, RESIDENT_FORCES = 16 };

/* The trees are rebuilt, and the bodies redistributed, after this many forces a body. */
#define REBUILD_AFTER 0.9

typedef struct {
    Integrator base;
    Heavies heavies;
    Trend *trend; /* a column */

    uint64_t population[LEVELS]; /* over all ranks */
    uint64_t forces_since_rebuild;
    double previous_stride;
    int mesh_level; /* of the mesh's step, which no body's exceeds; 0 without a mesh */
} Leapfrog;

/* The values are the powers of a by which the expansion weakens them. */
typedef enum { KICK = 1, DRIFT = 2 } Motion;

/* The half of a step that begins now, or that ends now. */
#define OPENING 0.5
#define CLOSING (-0.5)

/* The lowest level whose steps end at this tick. */
static int level_at(uint64_t tick) { return TICK_BITS - __builtin_ctzll(tick | STRIDE_TICKS); }

static double step_of(double stride, int level)
{
    return stride * 0x1p-60 * (double)(int64_t)(STRIDE_TICKS >> level);
}

static double scale_factor(const Integrator *integrator)
{
    return integrator->epoch.from * exp(stride_elapsed(integrator->stride));
}

/* What multiplies the accelerations in a kick, or the velocities in a drift, that lasts for `span` from now
 * or, if that is negative, until now. */
static double weight_of(const Integrator *integrator, Motion motion, double span)
{
    const Expansion *expansion = integrator->epoch.expansion;
    return fabs(expansion ? expansion->integral(expansion, (int)motion, scale_factor(integrator), span)
                          : span);
}

static uint64_t population_from(const Leapfrog *leapfrog, int level)
{
    uint64_t count = 0;
    for (; level < LEVELS; level++)
        count += leapfrog->population[level];
    return count;
}

/* In physical terms, a step in ln a is H dt, softening grows as a, and accelerations fall as a^2. */
static StepRule rule_now(const Leapfrog *leapfrog)
{
    StepRule rule = step_rule(&leapfrog->base.system, leapfrog->heavies);
    const Expansion *expansion = leapfrog->base.epoch.expansion;
    if (expansion) {
        const double a = scale_factor(&leapfrog->base);
        rule.eta *= a * pow(a * expansion_hubble(expansion, a), 2);
        expansion_cap_softening(expansion, a, rule.softening);
    }
    return rule;
}

static StepRule rule_for_levels(const Leapfrog *leapfrog, int lowest)
{
    const System *system = &leapfrog->base.system;
    StepRule rule = rule_now(leapfrog);
    rule.unit = system->time->step;
    rule.stride = leapfrog->base.stride.length / rule.unit;
    rule.per_stride_before = rule.unit / leapfrog->previous_stride;
    for (int type = 0; type < TYPE_COUNT; type++)
        rule.per_acceleration[type] =
            acceleration_rate2(rule.eta, rule.softening[type], rule.unit * rule.unit);
    rule.lowest = lowest;
    return rule;
}

static int deepest_level(const Leapfrog *leapfrog)
{
    int level = LEVELS - 1;
    while (level > 0 && !leapfrog->population[level])
        level--;
    return level;
}

/* A heavy body keeps pace with the fastest of those that may be bound to it. So do all of a few bodies, among
 * whom unequal steps would save nothing, and make energy drift. */
static void keep_pace(Leapfrog *leapfrog)
{
    const int deepest = deepest_level(leapfrog);
    const bool all = leapfrog->base.body_count <= MOST_IN_STEP;
    if (all || leapfrog->heavies.count)
        motion_deepen(&leapfrog->base.system, all ? 0 : leapfrog->heavies.least_mass, deepest);
    for (int level = 0; level < LEVELS && all; level++)
        leapfrog->population[level] = level == deepest ? leapfrog->base.body_count : 0;
}

static bool refuse_fastest(const Leapfrog *leapfrog, const StepRule *rule, Error *error)
{
    const System *system = &leapfrog->base.system;
    gravity_fetch(system->gravity);
    const GravityState *state = gravity_state(system->gravity);
    Extreme fastest = {0};
    for (size_t s = 0; s < state->active_count; s++) {
        const uint32_t i = state->active[s];
        fastest =
            extreme_greater(fastest, (Extreme){step_rate2(rule, system->bodies, i), system->bodies->id[i]});
    }
    double rate2 = fastest.value;
    comm_max(&rate2, 1);
    return refuse_short_step(&leapfrog->base, 1 / sqrt(rate2), fastest, error);
}

/* Of the steps that may begin now. */
static int lowest_level(const Leapfrog *leapfrog)
{
    const int level = level_at(leapfrog->base.stride.tick);
    return level > leapfrog->mesh_level ? level : leapfrog->mesh_level;
}

static bool is_synchronised(const Leapfrog *leapfrog)
{
    return level_at(leapfrog->base.stride.tick) <= leapfrog->mesh_level;
}

static bool choose_levels(Leapfrog *leapfrog, Error *error)
{
    if (leapfrog->base.epoch.expansion) /* their rule knows neither momenta nor images */
        leapfrog->heavies.least_mass = INFINITY;
    heavies_update(&leapfrog->heavies, &leapfrog->base.system);
    uint64_t counts[LEVELS + 1] = {0}, *too_fast = &counts[LEVELS];
    const StepRule rule = rule_for_levels(leapfrog, lowest_level(leapfrog));
    const double rate2 = motion_choose_levels(&leapfrog->base.system, &rule, leapfrog->trend, counts);
    *too_fast = sqrt(rate2) * least_step(&leapfrog->base) > 1;
    comm_sum_counts(counts, LEVELS + 1);
    if (*too_fast)
        return refuse_fastest(leapfrog, &rule, error);
    for (int level = level_at(leapfrog->base.stride.tick); level < LEVELS; level++)
        leapfrog->population[level] = counts[level];
    keep_pace(leapfrog);
    return true;
}

/* Of that half of a step at this level. */
static double kick_weight(const Leapfrog *leapfrog, int level, double half)
{
    return weight_of(&leapfrog->base, KICK, half * step_of(leapfrog->base.stride.length, level));
}

static void kick(const Leapfrog *leapfrog, double half)
{
    double duration[LEVELS] = {0};
    for (int level = deepest_level(leapfrog); level >= lowest_level(leapfrog); level--)
        duration[level] = kick_weight(leapfrog, level, half);
    motion_kick(&leapfrog->base.system, duration);
}

static void open_mesh_step(Leapfrog *leapfrog)
{
    const Integrator *integrator = &leapfrog->base;
    const StepRule rule = rule_for_levels(leapfrog, level_at(integrator->stride.tick));
    const double drift = weight_of(integrator, DRIFT, integrator->stride.length) / integrator->stride.length;
    leapfrog->mesh_level =
        level_for_rate6(&rule, sixth_power(rule.unit * mesh_step_rate(&integrator->system, rule.eta, drift)));
    mesh_step_open(&integrator->system, kick_weight(leapfrog, leapfrog->mesh_level, OPENING));
}

/* The bodies' own last kicks have applied a part of the long range. */
static void close_mesh_step(const Leapfrog *leapfrog)
{
    const double whole = kick_weight(leapfrog, leapfrog->mesh_level, CLOSING);
    double rest[LEVELS] = {0};
    for (int level = deepest_level(leapfrog); level > leapfrog->mesh_level; level--)
        rest[level] = whole - kick_weight(leapfrog, level, CLOSING);
    mesh_step_close(&leapfrog->base.system, rest);
}

typedef struct {
    System system;    /* without bodies if there is no inner system */
    uint32_t *origin; /* a column: each body's place in the outer system */
} Inner;

static void inner_free(Inner *inner)
{
    gravity_destroy(inner->system.gravity);
    bodies_destroy(inner->system.bodies);
    *inner = (Inner){0};
}

/* Of the bodies from this level on, with their mutual forces. */
static bool inner_start(Inner *inner, const System *outer, int level, Error *error)
{
    const GravityState *state = gravity_state(outer->gravity);
    uint32_t *members = memory_allocate(state->active_count, sizeof *members);
    size_t count = 0;
    for (size_t s = 0; s < state->active_count; s++)
        if (outer->bodies->level[state->active[s]] >= level)
            members[count++] = state->active[s];
    inner->system = *outer;
    Bodies *bodies = inner->system.bodies = bodies_select(outer->bodies, members, count);
    bodies_add_column(bodies, "origin", sizeof *inner->origin, &inner->origin);
    for (size_t i = 0; i < count; i++) {
        inner->origin[i] = members[i];
        bodies->level[i] = 0;
    }
    inner->system.gravity = gravity_create_part(outer->gravity, bodies, members);
    free(members);
    timers_charge(outer->timers, PHASE_INTEGRATE);
    return gravity_compute(inner->system.gravity, (GravityRequest){0}, error);
}

/* Whether the outer bodies' share of every inner body's force is weak enough to be applied at this step. */
static bool inner_is_separable(const Inner *inner, const Leapfrog *leapfrog, double step)
{
    const System *outer = &leapfrog->base.system;
    const StepRule rule = rule_now(leapfrog);
    const Bodies *bodies = inner->system.bodies;
    double fastest = 0;
    for (size_t i = 0; i < bodies->count; i++) {
        double rest2 = 0;
        for (int k = 0; k < 3; k++)
            rest2 += pow(outer->bodies->acceleration[k][inner->origin[i]] - bodies->acceleration[k][i], 2);
        fastest = fmax(fastest, acceleration_rate2(rule.eta, rule.softening[bodies->type[i]], sqrt(rest2)));
    }
    comm_max(&fastest, 1);
    return fastest * step * step <= 2;
}

/* Tries the bodies from level `first` on as an inner system that is kicked at `level`, which they
 * then take. */
static bool try_split(Leapfrog *leapfrog, int level, int first, Inner *inner, Error *error)
{
    const System *outer = &leapfrog->base.system;
    if (population_from(leapfrog, first) > leapfrog->base.body_count / INNER_ONE_IN)
        return true;
    gravity_release(outer->gravity);
    if (!inner_start(inner, outer, first, error))
        return false;
    if (!inner_is_separable(inner, leapfrog, step_of(leapfrog->base.stride.length, level))) {
        inner_free(inner);
        return true;
    }
    for (size_t i = 0; i < inner->system.bodies->count; i++)
        outer->bodies->level[inner->origin[i]] = (uint8_t)level;
    for (int l = level + 1; l < LEVELS; l++) {
        leapfrog->population[level] += leapfrog->population[l];
        leapfrog->population[l] = 0;
    }
    return true;
}

/* Starts an inner system if one pays: that with the longest step, and then the smallest. */
static bool split(Leapfrog *leapfrog, int lowest, Inner *inner, Error *error)
{
    const int levels =
        gravity_residence(leapfrog->base.system.gravity) ? RESIDENT_INNER_LEVELS : INNER_LEVELS;
    const int last = leapfrog->base.body_count >= FEWEST_TO_SPLIT ? deepest_level(leapfrog) - levels : -1;
    for (int level = lowest; level <= last; level++)
        for (int first = level + 1; first >= level && !inner->system.bodies; first--)
            if (!try_split(leapfrog, level, first, inner, error))
                return false;
    return true;
}

/* The outer kicks apply the whole force, so the inner system takes its own share back at both ends. */
static bool inner_evolve(Inner *inner, Leapfrog *leapfrog, double step, Error *error)
{
    const Bodies *outer = leapfrog->base.system.bodies, *bodies = inner->system.bodies;
    for (int k = 0; k < 3; k++)
        for (size_t i = 0; i < bodies->count; i++)
            bodies->velocity[k][i] = outer->velocity[k][inner->origin[i]];
    motion_kick(&inner->system, (double[LEVELS]){-weight_of(&leapfrog->base, KICK, OPENING * step)});
    Integrator *integrator = integrator_create(&inner->system);
    integrator_begin_stride(integrator, step);
    integrator->epoch = (Epoch){leapfrog->base.epoch.expansion, .from = scale_factor(&leapfrog->base)};
    bool fine = true;
    while (fine && !integrator_arrived(integrator))
        fine = integrator->advance(integrator, error);
    Effort *effort = &leapfrog->base.effort;
    effort->body_forces += integrator->effort.body_forces;
    effort->shortest_step = fmin(effort->shortest_step, integrator->effort.shortest_step);
    const double closing = weight_of(integrator, KICK, CLOSING * step);
    integrator->destroy(integrator);
    for (int k = 0; k < 3 && fine; k++)
        for (size_t i = 0; i < bodies->count; i++) {
            outer->position[k][inner->origin[i]] = bodies->position[k][i];
            outer->velocity[k][inner->origin[i]] =
                bodies->velocity[k][i] - bodies->acceleration[k][i] * closing;
        }
    return fine;
}

static bool kick_and_drift(Leapfrog *leapfrog, Inner *inner, Error *error)
{
    const System *system = &leapfrog->base.system;
    Stride *stride = &leapfrog->base.stride;
    if (system->time->adaptive &&
        !(choose_levels(leapfrog, error) && split(leapfrog, lowest_level(leapfrog), inner, error)))
        return false;
    const int deepest = deepest_level(leapfrog);
    const double step = step_of(stride->length, deepest);
    kick(leapfrog, OPENING);
    motion_drift(system, weight_of(&leapfrog->base, DRIFT, step));
    if (inner->system.bodies && !inner_evolve(inner, leapfrog, step, error))
        return false;
    stride->tick += STRIDE_TICKS >> deepest;
    leapfrog->previous_stride = stride->length;
    leapfrog->base.effort.shortest_step = fmin(leapfrog->base.effort.shortest_step, step);
    return true;
}

static bool advance(Integrator *integrator, Error *error)
{
    Leapfrog *leapfrog = (Leapfrog *)integrator;
    const bool meshed = mesh_step_applies(&integrator->system);
    const bool resident = integrator->may_reside && gravity_settle(integrator->system.gravity);
    if (meshed && is_synchronised(leapfrog))
        open_mesh_step(leapfrog);
    Inner inner = {0};
    const bool moved = kick_and_drift(leapfrog, &inner, error);
    inner_free(&inner);
    if (!moved)
        return false;
    if (integrator_arrived(integrator) && integrator->epoch.to > 0)
        system_cap_softening(&integrator->system, integrator->epoch.expansion, integrator->epoch.to);
    const int level = is_synchronised(leapfrog) ? 0 : level_at(integrator->stride.tick);
    const uint64_t active = population_from(leapfrog, level);
    leapfrog->forces_since_rebuild += active;
    const bool refit =
        (double)leapfrog->forces_since_rebuild < REBUILD_AFTER * (double)integrator->body_count;
    const uint64_t into_period =
        (integrator->effort.body_forces + active) % (RESIDENT_FORCES * integrator->body_count);
    const bool wraps = level == 0 && integrator->system.physics->box > 0;
    const GravityRequest request = {.level = level,
                                    .range = level ? RANGE_SHORT : RANGE_BOTH,
                                    .refit = refit,
                                    .keep_domains =
                                        resident && !wraps && into_period >= leapfrog->forces_since_rebuild,
                                    .resident = resident};
    if (!refit)
        leapfrog->forces_since_rebuild = 0;
    if (!integrator_forces(integrator, request, active, error))
        return false;
    kick(leapfrog, CLOSING);
    if (meshed && level == 0)
        close_mesh_step(leapfrog);
    integrator->effort.steps += level == 0;
    timers_charge(integrator->system.timers, PHASE_INTEGRATE);
    return true;
}

static void list_state(Integrator *integrator, Ledger *ledger)
{
    Leapfrog *leapfrog = (Leapfrog *)integrator;
    LEDGER_ADD(ledger, "leapfrog.population", leapfrog->population);
    LEDGER_ADD(ledger, "leapfrog.forces_since_rebuild", leapfrog->forces_since_rebuild);
    LEDGER_ADD(ledger, "leapfrog.previous_stride", leapfrog->previous_stride);
    if (mesh_step_applies(&integrator->system))
        LEDGER_ADD(ledger, "leapfrog.mesh_level", leapfrog->mesh_level);
}

static void destroy(Integrator *integrator)
{
    Leapfrog *leapfrog = (Leapfrog *)integrator;
    bodies_remove_column(integrator->system.bodies, &leapfrog->trend);
    heavies_free(&leapfrog->heavies);
    free(leapfrog);
}

Integrator *leapfrog_create(const System *system)
{
    Leapfrog *leapfrog = memory_zeroed(1, sizeof *leapfrog);
    leapfrog->base =
        (Integrator){.system = *system, .advance = advance, .list_state = list_state, .destroy = destroy};
    gravity_release(system->gravity);
    leapfrog->heavies = heavies_find(system);
    leapfrog->population[0] = comm_total(system->bodies->count);
    bodies_add_column(system->bodies, "trend", sizeof *leapfrog->trend, &leapfrog->trend);
    return &leapfrog->base;
}
