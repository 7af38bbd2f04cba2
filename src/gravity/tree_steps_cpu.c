#include "gravity/tree_steps.h"
#include "mpi/comm.h"

static void build(TreeForces *tree)
{
    kdheap_build(tree->heap, tree->kernels, &tree->method, tree->bodies, tree->settings->softening);
}

static void prepare(TreeForces *tree, int level)
{
    tree->sinks = kdheap_select(tree->heap, tree->bodies, level);
    tree->sinks.force_scale = tree->force_scale;
    tree->sinks.cost = tree->cost;
    tree->sinks.interactions = &tree->interactions;
    kdheap_refit(tree->heap, tree->kernels, &tree->method, tree->bodies);
}

/* Before each stage of the exchange comes a share of the walk, in which slower ranks catch up. But each share
 * must give every thread several batches of sinks. */
static void exchange_amid(TreeForces *tree, Walk *walk)
{
    static const size_t percent_before[EXCHANGE_STAGES] = {10, 16, 42, 60, 95};
    enum { SINKS_A_THREAD = 1 << 18 };
    Loans *loans = &tree->loans;
    const size_t threads = (size_t)omp_get_max_threads();
    const bool shared = !loans->any && (threads <= 2 || tree->sinks.count >= threads * SINKS_A_THREAD);
    walk->poll = exchange_poll;
    walk->context = exchange_start(walk->sources, walk->sinks, tree->kernels, walk->method);
    loans_take(loans, tree->kernels, walk->method, tree->settings->softening);
    for (size_t g = 0; g < loans->guest_count; g++)
        exchange_add_sinks(walk->context, &loans->guests[g].sinks);
    timers_charge(tree->timers, PHASE_EXCHANGE);
    for (int stage = 0; stage < EXCHANGE_STAGES; stage++) {
        if (shared) {
            walk->percent = (Span){walk->percent.end, percent_before[stage]};
            tree->kernels->walk(walk);
            timers_charge(tree->timers, PHASE_WALK);
        }
        exchange_advance(walk->context);
        timers_charge(tree->timers, PHASE_EXCHANGE);
    }
    walk->percent = (Span){walk->percent.end, 100};
}

static Exchange *walk_own(TreeForces *tree)
{
    const bool lending = tree->lends && (tree->level > tree->even_level || tree->is_part);
    tree->loans = lending ? loans_open(&tree->sinks) : loans_none(&tree->sinks);
    Walk walk = {.sources = &tree->heap->forest, .sinks = &tree->loans.kept, .method = &tree->method};
    tree->interactions = 0;
    if (comm_size() > 1)
        exchange_amid(tree, &walk);
    tree->kernels->walk(&walk);
    return walk.context;
}

/* Guests are among the remote sources themselves, and it is this rank's trees that are foreign to them. */
static void walk_remote(TreeForces *tree, const Forest *remote, Exchange *exchange)
{
    Loans *loans = &tree->loans;
    Walk walk = {.method = &tree->method, .poll = exchange_poll, .context = exchange};
    for (size_t g = 0; g < loans->guest_count; g++)
        for (int own = 0; own < 2; own++) {
            walk.sinks = &loans->guests[g].sinks;
            walk.sources = own ? &tree->heap->forest : remote;
            walk.remote = own;
            tree->kernels->walk(&walk);
        }
    walk.sinks = &loans->kept;
    walk.sources = remote;
    walk.remote = true;
    tree->kernels->walk(&walk);
    timers_charge(tree->timers, PHASE_REMOTE_WALK);
    loans_close(loans);
    timers_charge(tree->timers, PHASE_WAIT);
}

static void add_mesh(TreeForces *tree, double times) { mesh_forces_add(&tree->mesh, &tree->sinks, times); }

static double remember(TreeForces *tree, const ScaleRule *given)
{
    const Bodies *bodies = tree->bodies;
    const ScaleRule rule = *given;
    const float overhead = (float)(tree->overhead / fmax((double)bodies->count, 1));
#pragma omp parallel for if (tree->sinks.count > THREADS_WORTHWHILE)
    for (size_t s = 0; s < tree->sinks.count; s++) {
        const uint32_t i = tree->sinks.index[s];
        tree->force_scale[i] =
            force_scale_from(&rule, bodies->type[i], bodies->acceleration[0][i], bodies->acceleration[1][i],
                             bodies->acceleration[2][i], bodies->potential[i]);
        if (tree->cost)
            tree->cost[i] += overhead;
    }
    return tree->interactions;
}

const TreeSteps tree_steps_cpu = {build, prepare, walk_own, walk_remote, add_mesh, remember};
