#include "gravity/tree_forces.h"

#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "gravity/ewald.h"
#include "gravity/sample.h"
#include "gravity/tree_steps.h"
#include "mpi/comm.h"

/* The solver's units give the system this extent and mass, as powers of two. Then mass / distance^3 is a
 * float from 1e-20 of the extent outwards, and for masses down to 1e-16 of the whole. */
enum { EXTENT_EXPONENT = 34, MASS_EXPONENT = 30 };

/* A type with less than this share of the bodies gets a tighter limit. The promise holds for each type, and
 * otherwise one black hole could set the tolerance of all. */
#define RARE 0.05

#define MOST_PERIODS 2

/* The exchange counts in the balance from so many ranks, where the central ones do far more of it than the
 * rest. Among fewer it would only unsettle the cuts. Beside a GPU, it is the host's work. */
enum { MANY_RANKS = 128 };

/* Among those, a substep that leaves some bodies out lowers a cost to this share at most. Bodies whose forces
 * cancel take long steps, and make all about them dearer whenever they are active. */
#define LASTING_COST 0.9

static double scale_to(double value, int exponent)
{
    return value > 0 ? ldexp(1, exponent - 1 - ilogb(value)) : 1;
}

/* Many threads walk a body in less time than it takes to send it. But no result may depend on their number,
 * so only jobs that look like a rank for each core lend by themselves. */
static bool lends(const GravitySettings *settings, uint64_t bodies)
{
    enum { FEWEST_RANKS = 32, MOST_BODIES = 1 << 17 };
    if (settings->loans != LOANS_AUTO)
        return settings->loans == LOANS_YES && comm_size() > 1;
    return settings->balance == BALANCE_INTERACTIONS && comm_size() >= FEWEST_RANKS &&
           bodies <= MOST_BODIES * (uint64_t)comm_size();
}

void tree_forces_start(TreeForces *tree)
{
    Bodies *bodies = tree->bodies;
    bodies_add_column(bodies, "force_scale", sizeof *tree->force_scale, &tree->force_scale);
    if (comm_size() > 1 || tree->residence->gpu) /* which sums it */
        bodies_add_column(bodies, "cost", sizeof *tree->cost, &tree->cost);
    tree->steps = tree->residence->gpu ? &tree_steps_gpu : &tree_steps_cpu;
    tree->orb = orb_create();
    tree->total_mass = 0;
    uint64_t counts[TYPE_COUNT + 1] = {[TYPE_COUNT] = bodies->count};
    for (size_t i = 0; i < bodies->count; i++) {
        tree->total_mass += bodies->mass[i];
        counts[bodies->type[i]]++;
    }
    comm_sum(&tree->total_mass, 1);
    comm_sum_counts(counts, TYPE_COUNT + 1);
    for (int type = 0; type < TYPE_COUNT; type++)
        tree->strictness[type] =
            fmin(1, fmax((double)counts[type] / (RARE * (double)counts[TYPE_COUNT]), MOST_TIGHTENING));
    tree->method.mass_scale = scale_to(tree->total_mass, MASS_EXPONENT);
    tree->method.body_mass = ldexpf(1, MASS_EXPONENT) / (float)counts[TYPE_COUNT];
    const GravitySettings *settings = tree->settings;
    tree->lends = lends(settings, counts[TYPE_COUNT]);
    if (settings->box > 0)
        tree->pull_per_mass = settings->constant * ewald_usual_pull(settings->box, counts[TYPE_COUNT]);
}

void tree_forces_stop(TreeForces *tree)
{
    bodies_remove_column(tree->bodies, &tree->force_scale);
    bodies_remove_column(tree->bodies, &tree->cost);
    orb_free(&tree->orb);
    if (tree_forces_has_mesh(tree))
        mesh_forces_stop(&tree->mesh, tree->bodies);
}

static void wrap(TreeForces *tree)
{
    if (tree->residence->uploaded)
        tree->residence->gpu->wrap(residence_replica(tree->residence), tree->settings->box);
    else
        wrap_bodies(tree->bodies, tree->settings->box);
}

/* Bodies that have left a periodic box stay beside their neighbours until the domains are drawn anew. But
 * each period that they span costs the walk more images. */
static bool measure_bounds(TreeForces *tree, Error *error)
{
    tree->bounds = bounding_box(tree->residence);
    const double extent = box_extent(&tree->bounds), box = tree->settings->box;
    if (box > 0 && extent > MOST_PERIODS * box && isfinite(extent)) {
        wrap(tree);
        tree->bounds = bounding_box(tree->residence);
    } else if (!(extent < 1e150)) {
        return error_failure(error,
                             "the bodies span %g length units, which is too far to compute with; "
                             "if they flew apart, shorten the time step",
                             extent);
    }
    return true;
}

bool tree_forces_rebuild(TreeForces *tree, bool new_domains, Error *error)
{
    new_domains &= !tree->is_part;
    if (new_domains && tree->settings->box > 0)
        wrap(tree);
    if (!measure_bounds(tree, error))
        return false;
    double extent = fmax(box_extent(&tree->bounds), tree->settings->box);
    for (int type = 0; type < TYPE_COUNT; type++)
        extent = fmax(extent, tree->settings->softening[type]);
    Method *method = &tree->method;
    method->length_scale = scale_to(extent, EXTENT_EXPONENT);
    method->acceleration_unit =
        tree->settings->constant / method->mass_scale * method->length_scale * method->length_scale;

    tree->even_level = 0;
    if (new_domains && comm_size() > 1) {
        residence_release(tree->residence);
        if (!orb_balance(&tree->orb, tree->bodies, tree->settings->balance, tree->cost, &tree->bounds, error))
            return false;
        tree->even_level = tree->orb.even_level;
    }
    timers_charge(tree->timers, PHASE_DOMAINS);
    tree->steps->build(tree);
    timers_charge(tree->timers, PHASE_BUILD);
    return true;
}

bool tree_forces_keep(TreeForces *tree, Error *error)
{
    tree->even_level = 0;
    return !tree->mesh.side || measure_bounds(tree, error);
}

void tree_forces_long_range(TreeForces *tree)
{
    const Residence *residence = tree->residence;
    if (residence->ahead)
        residence->gpu->lend_masses(residence->replica);
    mesh_forces_compute(&tree->mesh, tree->bodies, &tree->bounds, tree->total_mass);
    if (residence->uploaded)
        residence->gpu->upload_mesh(residence->replica, tree->mesh.field);
    timers_charge(tree->timers, PHASE_MESH);
}

void tree_forces_prepare(TreeForces *tree, int level)
{
    tree->level = level;
    tree->steps->prepare(tree, level);
    timers_charge(tree->timers, PHASE_MOMENTS);
}

static ScaleRule scale_rule(const TreeForces *tree)
{
    const GravitySettings *settings = tree->settings;
    ScaleRule rule = {.pull = tree->pull_per_mass * tree->total_mass,
                      .floor = force_floor(settings->accuracy)};
    if (settings->box == 0 && tree->total_mass > 0)
        rule.per_mass = 1 / (settings->constant * tree->total_mass);
    memcpy(rule.strictness, tree->strictness, sizeof rule.strictness);
    return rule;
}

void tree_forces_add_mesh(TreeForces *tree, double times) { tree->steps->add_mesh(tree, times); }

static bool prices_exchange(const TreeForces *tree)
{
    return !tree->residence->gpu && comm_size() >= MANY_RANKS;
}

static Coarse *note_costs(const Sinks *sinks)
{
    Coarse *costs = memory_allocate(sinks->count, sizeof *costs);
#pragma omp parallel for if (sinks->count > THREADS_WORTHWHILE)
    for (size_t s = 0; s < sinks->count; s++)
        costs[s] = coarse_from(LASTING_COST * sinks->cost[sinks->index[s]]);
    return costs;
}

static void hold_costs_up(const Sinks *sinks, Coarse *least)
{
#pragma omp parallel for if (sinks->count > THREADS_WORTHWHILE)
    for (size_t s = 0; s < sinks->count; s++) {
        float *cost = &sinks->cost[sinks->index[s]];
        const float held = (float)coarse_value(least[s]);
        *cost = *cost > held ? *cost : held;
    }
    free(least);
}

void tree_forces_walk(TreeForces *tree)
{
    if (tree->mesh.side)
        mesh_forces_split(&tree->mesh, &tree->bounds, &tree->method);
    Coarse *former = prices_exchange(tree) && tree->level > 0 ? note_costs(&tree->sinks) : NULL;
    Exchange *exchange = tree->steps->walk_own(tree);
    if (exchange) {
        timers_charge(tree->timers, PHASE_WALK);
        const Forest *remote = exchange_forest(exchange);
        timers_charge(tree->timers, PHASE_EXCHANGE);
        tree->steps->walk_remote(tree, remote, exchange);
        timers_charge(tree->timers, PHASE_REMOTE_WALK);
        const double price = exchange_finish(exchange);
        tree->overhead = prices_exchange(tree) ? price : 0;
        timers_charge(tree->timers, PHASE_WAIT);
    }
    if (tree_forces_has_mesh(tree))
        tree_forces_add_mesh(tree, 1);
    const ScaleRule rule = scale_rule(tree);
    tree->interactions = tree->steps->remember(tree, &rule);
    if (former)
        hold_costs_up(&tree->sinks, former);
    timers_charge(tree->timers, PHASE_WALK);
}

void tree_forces_list_state(TreeForces *tree, Ledger *ledger)
{
    LEDGER_ADD(ledger, "tree.total_mass", tree->total_mass);
    LEDGER_ADD(ledger, "tree.tolerance", tree->method.tolerance);
    LEDGER_ADD(ledger, "tree.length_scale", tree->method.length_scale);
    LEDGER_ADD(ledger, "tree.mass_scale", tree->method.mass_scale);
    LEDGER_ADD(ledger, "tree.acceleration_unit", tree->method.acceleration_unit);
    ledger_append(ledger, (LedgerEntry){"tree.cuts", tree->orb.cuts, (size_t)comm_size() * sizeof(OrbCut),
                                        .by_rank = true});
    if (tree_forces_has_mesh(tree))
        mesh_forces_list_state(&tree->mesh, ledger);
}
