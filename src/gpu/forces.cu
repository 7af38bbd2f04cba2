/* The steps of a force evaluation that follow the build. */
#include "gpu/orders.cuh"
#include "gpu/warp.cuh"

static const OrderKernels *kernels_for(const Method *method)
{
    const OrderKernels *(*const by_order[ORDER_HIGHEST + 1])(void) = {
        NULL, kernels_1_gpu, NULL, NULL, kernels_4_gpu, kernels_5_gpu, kernels_6_gpu, kernels_7_gpu};
    return by_order[method->order]();
}

struct Extent {
    double highest[6];
};

struct Bounding {
    Columns bodies;
    Extent *extents; /* by warp */
};

static __global__ void bounds_kernel(Bounding task)
{
    Extent extent;
    for (double &highest : extent.highest)
        highest = -INFINITY;
    for (const size_t i : own_items(task.bodies.count))
        for (int k = 0; k < 3; k++) {
            const double x = task.bodies.position[k][i];
            extent.highest[k] = fmax(extent.highest[k], -x);
            extent.highest[3 + k] = isfinite(x) ? fmax(extent.highest[3 + k], x) : INFINITY;
        }
    for (double &highest : extent.highest)
        highest = warp_greatest(highest);
    if (lane() == 0)
        task.extents[thread_number() / WARP] = extent;
}

void replica_bounds(Replica *replica, double highest[6])
{
    const size_t blocks = blocks_over(replica->columns.count), warps = blocks * (BLOCK_THREADS / WARP);
    const Bounding task = {replica->columns, reserve<Extent>(&replica->answer, warps)};
    launch(bounds_kernel, blocks, BLOCK_THREADS, 0, task);
    Extent *extents = downloaded(task.extents, warps);
    for (int k = 0; k < 6; k++) {
        highest[k] = -INFINITY;
        for (size_t warp = 0; warp < warps; warp++)
            highest[k] = fmax(highest[k], extents[warp].highest[k]);
    }
    free(extents);
}

Forest replica_forest(const Replica *replica)
{
    const Columns &bodies = replica->columns;
    return Forest{(Node *)replica->own.nodes.data,
                  (float *)replica->own.moments.data,
                  (uint32_t *)replica->own.roots.data,
                  replica->heap->forest.node_count,
                  replica->heap->forest.root_count,
                  {bodies.position[0], bodies.position[1], bodies.position[2]},
                  bodies.mass};
}

void replica_refit(Replica *replica, const Method *method)
{
    const KdHeap *heap = replica->heap;
    reserve<Node>(&replica->own.nodes, heap->forest.node_count);
    zeroed<Node>(&replica->own.nodes, 1);
    reserve<float>(&replica->own.moments, heap->forest.node_count * moment_stride(method->order));
    uploaded(&replica->own.roots, heap->roots, heap->forest.root_count);
    const Forest forest = replica_forest(replica);
    for (size_t g = 0; g < forest.root_count; g++)
        kernels_for(method)->fit_nodes(&forest, method, heap->roots[g], heap->groups[g].span,
                                       heap->groups[g].softening);
}

static Forest upload_forest(ForestBlocks *blocks, const Forest *host, const Method *method)
{
    Forest forest = *host;
    forest.nodes = uploaded(&blocks->nodes, host->nodes, host->node_count);
    forest.moments =
        uploaded(&blocks->moments, host->moments, host->node_count * moment_stride(method->order));
    forest.roots = uploaded(&blocks->roots, host->roots, host->root_count);
    size_t count = 0;
    for (const Node *node = host->nodes; node < host->nodes + host->node_count; node++)
        if (node->child == NODE_LEAF && node->first + node->count > count)
            count = node->first + node->count;
    double *columns = reserve<double>(&blocks->bodies, 4 * count);
    for (size_t k = 0; k < 4; k++) {
        copy_to_device(columns + k * count, k < 3 ? host->position[k] : host->mass, count);
        (k < 3 ? forest.position[k] : forest.mass) = columns + k * count;
    }
    return forest;
}

void replica_start_walk(Replica *replica, const Method *method, const Forest *remote)
{
    replica_set_units(replica, method);
    if (replica->sink_count == 0)
        return;
    const Forest sources = remote ? upload_forest(&replica->remote, remote, method) : replica_forest(replica);
    Tally *tally = zeroed<Tally>(&replica->tally, 1);
    SinkRun *batches;
    const size_t most_batches = replica_batch_sinks(replica, tally, &batches);
    kernels_for(method)->walk(WalkTask{sources, *method, acceptance_for(method), gpu.tuning, remote != NULL,
                                       replica->columns, replica->sinks, batches, tally,
                                       (WalkReport *)replica->report.data, NULL},
                              most_batches, &replica->walk_scratch);
}

struct Remembering {
    Columns bodies;
    const uint32_t *sinks;
    size_t count;
    ScaleRule rule;
    double acceleration_unit, potential_unit;
    WalkReport *report;
};

static __global__ void remember_kernel(Remembering task)
{
    unsigned long long interactions = 0;
    for (const size_t s : own_items(task.count)) {
        const uint32_t i = task.sinks[s];
        const float4 field = task.bodies.field[i];
        double a[3];
        field_acceleration(field, task.acceleration_unit, a);
        interactions += (unsigned long long)task.bodies.cost[i];
        task.bodies.force_scale[i] = force_scale_from(&task.rule, task.bodies.type[i], a[0], a[1], a[2],
                                                      field.w * task.potential_unit);
        if (!isfinite(a[0] + a[1] + a[2]))
            atomicAdd(&task.report->overflows, 1ULL);
    }
    interactions = warp_sum(interactions);
    if (lane() == 0)
        atomicAdd(&task.report->interactions, interactions);
}

WalkReport replica_remember(Replica *replica, const ScaleRule *rule)
{
    WalkReport *report = (WalkReport *)replica->report.data;
    launch_over(remember_kernel, replica->sink_count,
                Remembering{replica->columns, replica->sinks, replica->sink_count, *rule,
                            replica->acceleration_unit, replica->potential_unit, report});
    gpu.latest = downloaded(report);
    zeroed<WalkReport>(&replica->report, 1);
    return gpu.latest;
}
