/* The steps of a force evaluation besides the build and the walk. */
#include "gpu/orders.cuh"
#include "gpu/warp.cuh"

struct Extent {
    unsigned long long highest[6];
};

struct Bounding {
    Columns bodies;
    Extent *extent;
};

static __global__ void bounds_kernel(Bounding task)
{
    double highest[6] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY};
    for (const size_t i : own_items(task.bodies.count))
        for (int k = 0; k < 3; k++) {
            const double x = task.bodies.position[k][i];
            highest[k] = fmax(highest[k], -x);
            highest[3 + k] = isfinite(x) ? fmax(highest[3 + k], x) : INFINITY;
        }
#pragma unroll
    for (int k = 0; k < 6; k++) {
        const unsigned long long bits = ordered_bits(warp_greatest(highest[k]));
        if (lane() == 0 && bits > task.extent->highest[k])
            atomicMax(&task.extent->highest[k], bits);
    }
}

void replica_bounds(Replica *replica, double highest[6])
{
    const Bounding task = {replica->columns, zeroed<Extent>(&replica->answer, 1)};
    launch_over(bounds_kernel, task.bodies.count, task);
    const Extent extent = downloaded(task.extent);
    for (int k = 0; k < 6; k++)
        highest[k] = task.bodies.count ? from_ordered_bits(extent.highest[k]) : -INFINITY;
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
