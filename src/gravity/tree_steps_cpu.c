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

static Exchange *walk_own(TreeForces *tree)
{
    Walk walk = {.sources = &tree->heap->forest, .sinks = &tree->sinks, .method = &tree->method};
    tree->interactions = 0;
    if (comm_size() > 1) {
        walk.poll = exchange_poll;
        walk.context = exchange_start(walk.sources, walk.sinks, tree->kernels, walk.method);
        timers_charge(tree->timers, PHASE_EXCHANGE);
    }
    tree->kernels->walk(&walk);
    return walk.context;
}

static void walk_remote(TreeForces *tree, const Forest *remote)
{
    tree->kernels->walk(
        &(Walk){.sources = remote, .sinks = &tree->sinks, .method = &tree->method, .remote = true});
}

static void add_mesh(TreeForces *tree, double times) { mesh_forces_add(&tree->mesh, &tree->sinks, times); }

static double remember(TreeForces *tree, const ScaleRule *given)
{
    const Bodies *bodies = tree->bodies;
    const ScaleRule rule = *given;
#pragma omp parallel for if (tree->sinks.count > THREADS_WORTHWHILE)
    for (size_t s = 0; s < tree->sinks.count; s++) {
        const uint32_t i = tree->sinks.index[s];
        tree->force_scale[i] =
            force_scale_from(&rule, bodies->type[i], bodies->acceleration[0][i], bodies->acceleration[1][i],
                             bodies->acceleration[2][i], bodies->potential[i]);
    }
    return tree->interactions;
}

const TreeSteps tree_steps_cpu = {build, prepare, walk_own, walk_remote, add_mesh, remember};
