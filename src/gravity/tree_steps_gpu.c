/* Each step waits for the device before it returns, so that its time is charged to the right phase. */
#include "gravity/tree_steps.h"
#include "mpi/comm.h"

static void build(TreeForces *tree)
{
    const Gpu *gpu = tree->residence->gpu;
    gpu->build(residence_replica(tree->residence), &tree->method);
    gpu->wait();
}

static void prepare(TreeForces *tree, int level)
{
    const Gpu *gpu = tree->residence->gpu;
    Replica *replica = residence_replica(tree->residence);
    gpu->refit(replica, &tree->method);
    tree->sinks = (Sinks){.index = tree->heap->index, .count = gpu->select(replica, level)};
    gpu->wait();
}

/* While the device walks, the host copies out what other ranks need of the trees, prunes it and sends it. */
static Exchange *walk_own(TreeForces *tree)
{
    const Gpu *gpu = tree->residence->gpu;
    Replica *replica = residence_replica(tree->residence);
    Exchange *exchange = NULL;
    gpu->start_walk(replica, &tree->method, NULL);
    if (comm_size() > 1) {
        Forest forest;
        Sinks sinks;
        gpu->publish(replica, &tree->method, comm_rank(), &forest, &sinks);
        exchange = exchange_start(&forest, &sinks, tree->kernels, &tree->method);
        exchange_draw_on(exchange, (Depot){gpu->publish_below, replica});
        for (int stage = 0; stage < EXCHANGE_STAGES; stage++)
            exchange_advance(exchange);
        timers_charge(tree->timers, PHASE_EXCHANGE);
        while (gpu->is_busy())
            exchange_poll(exchange);
    }
    gpu->wait();
    return exchange;
}

static void walk_remote(TreeForces *tree, const Forest *remote, Exchange *exchange)
{
    const Gpu *gpu = tree->residence->gpu;
    gpu->start_walk(residence_replica(tree->residence), &tree->method, remote);
    while (gpu->is_busy())
        exchange_poll(exchange);
    gpu->wait();
}

static void add_mesh(TreeForces *tree, double times)
{
    const double unit = times * tree->mesh.unit;
    tree->residence->gpu->add_mesh(residence_replica(tree->residence), unit, unit * tree->mesh.division.cell);
}

/* The host names the body whose force overflowed. */
static double remember(TreeForces *tree, const ScaleRule *rule)
{
    const WalkReport report = tree->residence->gpu->remember(residence_replica(tree->residence), rule);
    if (report.overflows)
        residence_fetch(tree->residence);
    return (double)report.interactions;
}

const TreeSteps tree_steps_gpu = {build, prepare, walk_own, walk_remote, add_mesh, remember};
