#include "gravity/tree_forces.h"

#include <math.h>

#include "gravity/sample.h"
#include "mpi/comm.h"
#include "mpi/essential.h"

/* The solver's units give the system this extent and mass, as powers of two. Then mass / distance^3 is a
 * float from 1e-20 of the extent outwards, and for masses down to 1e-16 of the whole. */
enum { EXTENT_EXPONENT = 34, MASS_EXPONENT = 30 };

/* Below this fraction of its contributions' summed sizes, an acceleration gets a tighter limit, by up to that
 * factor: many errors then count, where usually the largest few do. */
#define CANCELLING 0.1
#define MOST_TIGHTENING 0.01

/* So does a type with less than this share of the bodies. The promise holds for each type, and otherwise one
 * black hole could set the tolerance of all. */
#define RARE 0.05

static double scale_to(double value, int exponent)
{
    return value > 0 ? ldexp(1, exponent - 1 - ilogb(value)) : 1;
}

void tree_forces_start(TreeForces *tree)
{
    Bodies *bodies = tree->bodies;
    bodies_add_column(bodies, "force_scale", sizeof *tree->force_scale, &tree->force_scale);
    bodies_add_column(bodies, "cost", sizeof *tree->cost, &tree->cost);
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
}

void tree_forces_stop(TreeForces *tree)
{
    bodies_remove_column(tree->bodies, &tree->force_scale);
    bodies_remove_column(tree->bodies, &tree->cost);
    orb_free(&tree->orb);
}

/* Of all ranks' bodies. It is infinite if any position is not finite. */
static Box bounding_box(const Bodies *bodies)
{
    double highest[6];
    for (int k = 0; k < 3; k++) {
        const double *position = bodies->position[k];
        double low = INFINITY, high = -INFINITY, poison = 0;
#pragma omp parallel for simd reduction(min : low) reduction(max : high) reduction(+ : poison) if (parallel : bodies->count > THREADS_WORTHWHILE)
        for (size_t i = 0; i < bodies->count; i++) {
            low = position[i] < low ? position[i] : low;
            high = position[i] > high ? position[i] : high;
            poison += position[i] * 0;
        }
        highest[k] = -low;
        highest[3 + k] = poison == 0 ? high : INFINITY;
    }
    comm_max(highest, 6);
    return (Box){{-highest[0], -highest[1], -highest[2]}, {highest[3], highest[4], highest[5]}};
}

bool tree_forces_rebuild(TreeForces *tree, Error *error)
{
    const Box bounds = bounding_box(tree->bodies);
    double extent = 0;
    for (int k = 0; k < 3; k++)
        extent = fmax(extent, bounds.high[k] - bounds.low[k]);
    if (!(extent < 1e150))
        return error_failure(error,
                             "the bodies span %g length units, which is too far to compute with; "
                             "if they flew apart, shorten the time step",
                             extent);
    for (int type = 0; type < TYPE_COUNT; type++)
        extent = fmax(extent, tree->settings->softening[type]);
    Method *method = &tree->method;
    method->length_scale = scale_to(extent, EXTENT_EXPONENT);
    method->acceleration_unit =
        tree->settings->constant / method->mass_scale * method->length_scale * method->length_scale;

    if (!tree->is_part &&
        !orb_balance(&tree->orb, tree->bodies, tree->settings->balance, tree->cost, &bounds, error))
        return false;
    timers_charge(tree->timers, PHASE_DOMAINS);
    kdheap_build(tree->heap, tree->kernels, method, tree->bodies, tree->settings->softening);
    timers_charge(tree->timers, PHASE_BUILD);
    return true;
}

void tree_forces_prepare(TreeForces *tree, int level)
{
    tree->sinks = kdheap_select(tree->heap, tree->bodies, level);
    tree->sinks.force_scale = tree->force_scale;
    tree->sinks.cost = tree->cost;
    kdheap_refit(tree->heap, tree->kernels, &tree->method, tree->bodies);
    timers_charge(tree->timers, PHASE_MOMENTS);
}

/* Each sink's acceleration sets its limit in the next walk. By Cauchy's inequality, potential^2 / (G M)
 * is no more than the summed sizes of its contributions, so it can stand for them. Returns the interactions.
 */
static double remember_forces(const TreeForces *tree)
{
    const Bodies *bodies = tree->bodies;
    const double per_mass = tree->total_mass > 0 ? 1 / (tree->settings->constant * tree->total_mass) : 0;
    const double floor = force_floor(tree->settings->accuracy);
    uint64_t interactions = 0;
#pragma omp parallel for reduction(+ : interactions) if (tree->sinks.count > THREADS_WORTHWHILE)
    for (size_t s = 0; s < tree->sinks.count; s++) {
        const uint32_t i = tree->sinks.index[s];
        const double x = bodies->acceleration[0][i], y = bodies->acceleration[1][i],
                     z = bodies->acceleration[2][i];
        const double pull = bodies->potential[i] * per_mass * bodies->potential[i];
        double scale = sqrt(x * x + y * y + z * z);
        if (scale < CANCELLING * pull) {
            scale = fmax(scale, floor * pull);
            scale *= fmax(scale / (CANCELLING * pull), MOST_TIGHTENING);
        }
        tree->force_scale[i] = coarse_from(scale * tree->strictness[bodies->type[i]]);
        interactions += (uint64_t)(int64_t)tree->cost[i];
    }
    return (double)interactions;
}

void tree_forces_walk(TreeForces *tree)
{
    Walk walk = {.sources = &tree->heap->forest, .sinks = &tree->sinks, .method = &tree->method};
    if (comm_size() == 1) {
        tree->kernels->walk(&walk);
    } else {
        Exchange *exchange = exchange_start(walk.sources, walk.sinks, tree->kernels, walk.method);
        timers_charge(tree->timers, PHASE_EXCHANGE);
        walk.poll = exchange_poll;
        walk.context = exchange;
        tree->kernels->walk(&walk);
        timers_charge(tree->timers, PHASE_WALK);
        const Forest remote = exchange_finish(exchange, walk.method);
        timers_charge(tree->timers, PHASE_EXCHANGE);
        tree->kernels->walk(
            &(Walk){.sources = &remote, .sinks = walk.sinks, .method = walk.method, .remote = true});
        package_free_joined(&remote);
        timers_charge(tree->timers, PHASE_REMOTE_WALK);
    }
    tree->interactions = remember_forces(tree);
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
}
