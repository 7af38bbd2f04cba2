/* The upward pass. A team of lanes takes each node, so that they read whole sectors of its
 * bodies together. Lanes whose node is of another kind go through the motions with no bodies. */
#pragma once

#include "gpu/order/common.cuh"

namespace
{

enum { FIT_TEAM = 4, FIT_NODES = BLOCK_THREADS / FIT_TEAM };

/* A block goes up so many levels of its own subtree, and finds the bodies that they measure in the cache. */
enum { FIT_LEVELS = 3 };

struct Fit {
    Forest forest;
    Method method;
    Span run;
    uint32_t before_root;
    float softening;
    uint32_t nodes; /* of the first level, which starts at this place */
};

DEVICE_INLINE unsigned member(void) { return lane() % FIT_TEAM; }

DEVICE_INLINE void fit_leaf(const Fit &fit, Node leaf, size_t index)
{
    for (int k = 0; k < 3 && leaf.count; k++)
        leaf.centre[k] = fit.forest.position[k][leaf.first] * fit.method.length_scale;
    float4 points[LEAF_SIZE / FIT_TEAM], sum = {};
#pragma unroll
    for (unsigned j = 0; j < LEAF_SIZE / FIT_TEAM; j++) { /* those missing are massless, at the first */
        const unsigned i = j * FIT_TEAM + member();
        float4 &p = points[j];
        p = i < leaf.count ? load_point(fit.forest, fit.method, leaf.first + i, leaf.centre) : float4{};
        sum = float4{sum.x + p.w * p.x, sum.y + p.w * p.y, sum.z + p.w * p.z, sum.w + p.w};
    }
    leaf.mass = team_sum(sum.w, FIT_TEAM);
    const float per_mass = inverse_or_zero(leaf.mass);
    const float mean[3] = {team_sum(sum.x, FIT_TEAM) * per_mass, team_sum(sum.y, FIT_TEAM) * per_mass,
                           team_sum(sum.z, FIT_TEAM) * per_mass};
    for (int k = 0; k < 3; k++)
        leaf.centre[k] += mean[k];
    float farthest2 = 0;
#pragma unroll
    for (float4 &p : points) {
        p = float4{p.x - mean[0], p.y - mean[1], p.z - mean[2], p.w};
        farthest2 = larger(farthest2, norm2(p.x, p.y, p.z));
    }
    const float radius = sqrtf(warp_greatest(farthest2, FIT_TEAM)), per_length = inverse_or_zero(radius);
    float sums[STRIDE + 1] = {}, weighted = 0;
#pragma unroll
    for (const float4 &p : points) {
        const float x = p.x * per_length, y = p.y * per_length, z = p.z * per_length;
        weighted += p.w * power(sqrtf(norm2(x, y, z)), source_order(ORDER));
        p2m(x, y, z, p.w * per_mass, sums);
    }
#pragma unroll
    for (int n = 0; n != MOMENT_TERMS; n++)
        sums[n] = team_sum(sums[n], FIT_TEAM);
    set_size(&leaf, source_order(ORDER), radius, team_sum(weighted, FIT_TEAM));
    if (leaf.count && member() == 0) {
        fit.forest.nodes[index] = leaf;
        store_quads<STRIDE>(fit.forest.moments + index * STRIDE, sums);
    }
}

DEVICE_INLINE float distance2_between(const Node *a, const Node *b)
{
    return norm2((float)(a->centre[0] - b->centre[0]), (float)(a->centre[1] - b->centre[1]),
                 (float)(a->centre[2] - b->centre[2]));
}

/* A lane's share. Distances are scaled by a bound from the children, so that one pass finds both. */
struct Size {
    float bound, radius, weighted;
};

DEVICE_INLINE Size measure_parent(const Fit &fit, const Node *node)
{
    const Node *nodes = fit.forest.nodes;
    Size size = {};
    for (const Node *child = nodes + node->child; child < nodes + node->child + 2; child++)
        size.bound = larger(size.bound, sqrtf(distance2_between(child, node)) + (float)child->radius);
    const float per_bound = inverse_or_zero(size.bound);
    if (node->count <= MEASURED_SIZE) {
#pragma unroll 4
        for (uint32_t i = member(); i < node->count; i += FIT_TEAM) {
            const float4 p = load_point(fit.forest, fit.method, node->first + i, node->centre);
            const float distance = sqrtf(norm2(p.x, p.y, p.z));
            size.radius = larger(size.radius, distance);
            size.weighted += p.w * power(distance * per_bound, source_order(ORDER));
        }
        return size;
    }
    static_assert(FIT_TEAM == 1 << (LOOK_DOWN - 1), "each lane takes a grandchild, or its children");
    const Node *own = nodes + nodes[node->child + member() / 2].child + member() % 2;
    const Node *first = own->child == NODE_LEAF ? own : nodes + own->child;
    for (const Node *part = first; part < first + (first == own ? 1 : 2); part++) {
        const float distance2 = distance2_between(part, node), distance = sqrtf(distance2);
        size.radius = larger(size.radius, distance + (float)part->radius);
        size.weighted += part->mass * power(typical_distance(distance2, distance, part->spread) * per_bound,
                                            source_order(ORDER));
    }
    return size;
}

DEVICE_INLINE void fit_parent(const Fit &fit, Node node, size_t index)
{
    Size size = {};
    if (node.count) {
        node.child = (int32_t)(2 * index - fit.before_root);
        centre_parent(&node, fit.forest.nodes);
        size = measure_parent(fit, &node);
    }
    const float radius = warp_greatest(size.radius, FIT_TEAM);
    set_size(&node, source_order(ORDER), radius,
             team_sum(size.weighted, FIT_TEAM) *
                 power(size.bound * inverse_or_zero(radius), source_order(ORDER)));
    if (node.count && member() == 0) {
        fit.forest.nodes[index] = node;
        merge_moments(&fit.forest, index);
    }
}

/* A lone block carries on to the root. */
__global__ void __launch_bounds__(BLOCK_THREADS) fit_kernel(Fit fit)
{
    const uint32_t team = threadIdx.x / FIT_TEAM, above = gridDim.x > 1 ? fit.nodes >> FIT_LEVELS : 0;
    for (uint32_t nodes = fit.nodes, own = min(nodes, (uint32_t)FIT_NODES); nodes > above;
         nodes /= 2, own /= 2) {
        const uint32_t place = nodes + blockIdx.x * own + team;
        const Span run = team < own ? heap_span(fit.run, place) : Span{0, 0};
        const uint32_t count = (uint32_t)span_length(run);
        Node node = {};
        node.softening = fit.softening;
        node.first = (uint32_t)run.first;
        node.count = count <= LEAF_SIZE ? count : 0;
        if (lanes_where(node.count))
            fit_leaf(fit, node, fit.before_root + place);
        node.count = count - node.count;
        if (lanes_where(node.count))
            fit_parent(fit, node, fit.before_root + place);
        __syncthreads();
    }
}

void fit_nodes(const Forest *forest, const Method *method, uint32_t root, Span run, double softening)
{
    Fit fit = {*forest,
               *method,
               run,
               root - 1,
               (float)(softening * method->length_scale),
               (uint32_t)(heap_capacity(run) / LEAF_SIZE)};
    for (; fit.nodes > FIT_NODES; fit.nodes >>= FIT_LEVELS)
        launch(fit_kernel, fit.nodes / FIT_NODES, BLOCK_THREADS, 0, fit);
    launch(fit_kernel, 1, BLOCK_THREADS, 0, fit);
}

} // namespace
