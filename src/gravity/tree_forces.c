#include "gravity/tree_forces.h"

#include <math.h>

#include "gravity/sample.h"
#include "gravity/tree_steps.h"
#include "mpi/comm.h"

/* The solver's units give the system this extent and mass, as powers of two. Then mass / distance^3 is a
 * float from 1e-20 of the extent outwards, and for masses down to 1e-16 of the whole. */
enum { EXTENT_EXPONENT = 34, MASS_EXPONENT = 30 };

/* A type with less than this share of the bodies gets a tighter limit. The promise holds for each type, and
 * otherwise one black hole could set the tolerance of all. */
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
}

void tree_forces_stop(TreeForces *tree)
{
    bodies_remove_column(tree->bodies, &tree->force_scale);
    bodies_remove_column(tree->bodies, &tree->cost);
    orb_free(&tree->orb);
}

/* As Gpu.bounds. */
static void host_bounds(const Bodies *bodies, double highest[6])
{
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
}

/* Of all ranks' bodies. It is infinite if any position is not finite. */
static Box bounding_box(const TreeForces *tree)
{
    double highest[6];
    if (tree->residence->uploaded)
        tree->residence->gpu->bounds(tree->residence->replica, highest);
    else
        host_bounds(tree->bodies, highest);
    comm_max(highest, 6);
    return (Box){{-highest[0], -highest[1], -highest[2]}, {highest[3], highest[4], highest[5]}};
}

bool tree_forces_rebuild(TreeForces *tree, bool new_domains, Error *error)
{
    const Box bounds = bounding_box(tree);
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

    if (new_domains && !tree->is_part && comm_size() > 1) {
        residence_release(tree->residence);
        if (!orb_balance(&tree->orb, tree->bodies, tree->settings->balance, tree->cost, &bounds, error))
            return false;
    }
    timers_charge(tree->timers, PHASE_DOMAINS);
    tree->steps->build(tree);
    timers_charge(tree->timers, PHASE_BUILD);
    return true;
}

void tree_forces_prepare(TreeForces *tree, int level)
{
    tree->steps->prepare(tree, level);
    timers_charge(tree->timers, PHASE_MOMENTS);
}

void tree_forces_walk(TreeForces *tree)
{
    Exchange *exchange = tree->steps->walk_own(tree);
    if (exchange) {
        timers_charge(tree->timers, PHASE_WALK);
        const Forest remote = exchange_finish(exchange, &tree->method);
        timers_charge(tree->timers, PHASE_EXCHANGE);
        tree->steps->walk_remote(tree, &remote);
        package_free_joined(&remote);
        timers_charge(tree->timers, PHASE_REMOTE_WALK);
    }
    ScaleRule rule = {.per_mass =
                          tree->total_mass > 0 ? 1 / (tree->settings->constant * tree->total_mass) : 0,
                      .floor = force_floor(tree->settings->accuracy)};
    memcpy(rule.strictness, tree->strictness, sizeof rule.strictness);
    tree->interactions = tree->steps->remember(tree, &rule);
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
