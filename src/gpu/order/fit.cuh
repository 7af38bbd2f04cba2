/* The upward pass, a level at a time, with a thread for each node. */
#pragma once

#include "gpu/order/common.cuh"

namespace
{

enum { FIT_THREADS = 128 };

struct Fit {
    Forest forest;
    Method method;
    Span run;
    uint32_t before_root;
    float softening;
    uint32_t nodes; /* of the level, which starts at this place */
};

DEVICE_INLINE void fit_leaf(const Fit &fit, Node *leaf, float *moments)
{
    for (int k = 0; k < 3; k++)
        leaf->centre[k] = fit.forest.position[k][leaf->first] * fit.method.length_scale;
    float4 points[LEAF_SIZE], sum = {};
#pragma unroll
    for (unsigned i = 0; i < LEAF_SIZE; i++) { /* those missing are massless, at the first */
        float4 &p = points[i];
        p = i < leaf->count ? load_point(fit.forest, fit.method, leaf->first + i, leaf->centre) : float4{};
        sum = float4{sum.x + p.w * p.x, sum.y + p.w * p.y, sum.z + p.w * p.z, sum.w + p.w};
    }
    leaf->mass = sum.w;
    const float per_mass = inverse_or_zero(sum.w),
                mean[3] = {sum.x * per_mass, sum.y * per_mass, sum.z * per_mass};
    for (int k = 0; k < 3; k++)
        leaf->centre[k] += mean[k];
    float farthest2 = 0;
#pragma unroll
    for (float4 &p : points) {
        p = float4{p.x - mean[0], p.y - mean[1], p.z - mean[2], p.w};
        farthest2 = larger(farthest2, norm2(p.x, p.y, p.z));
    }
    const float radius = sqrtf(farthest2), per_length = inverse_or_zero(radius);
    float sums[STRIDE + 1] = {}, weighted = 0;
#pragma unroll
    for (const float4 &p : points) {
        const float x = p.x * per_length, y = p.y * per_length, z = p.z * per_length;
        weighted += p.w * power(sqrtf(norm2(x, y, z)), source_order(ORDER));
        p2m(x, y, z, p.w * per_mass, sums);
    }
    set_size(leaf, source_order(ORDER), radius, weighted);
    store_quads<STRIDE>(moments, sums);
}

DEVICE_INLINE float distance2_between(const Node *a, const Node *b)
{
    return norm2((float)(a->centre[0] - b->centre[0]), (float)(a->centre[1] - b->centre[1]),
                 (float)(a->centre[2] - b->centre[2]));
}

/* Distances are scaled by a bound from the children, so that one pass finds both radius and spread. */
DEVICE_INLINE void measure_parent(const Fit &fit, Node *node)
{
    const Node *nodes = fit.forest.nodes;
    float bound = 0, radius = 0, weighted = 0;
    for (const Node *child = nodes + node->child; child < nodes + node->child + 2; child++)
        bound = larger(bound, sqrtf(distance2_between(child, node)) + (float)child->radius);
    const float per_bound = inverse_or_zero(bound);
    if (node->count <= MEASURED_SIZE) {
#pragma unroll 4
        for (uint32_t i = 0; i < node->count; i++) {
            const float4 p = load_point(fit.forest, fit.method, node->first + i, node->centre);
            const float distance = sqrtf(norm2(p.x, p.y, p.z));
            radius = larger(radius, distance);
            weighted += p.w * power(distance * per_bound, source_order(ORDER));
        }
    } else {
        for (unsigned path = 0; path < 1 << LOOK_DOWN;) {
            const Node *part = nodes + node->child + (path >> (LOOK_DOWN - 1));
            unsigned paths = 1 << (LOOK_DOWN - 1); /* that lead to this part */
            for (; paths > 1 && part->child != NODE_LEAF; paths /= 2)
                part = nodes + part->child + (path & paths / 2 ? 1 : 0);
            path += paths;
            const float distance2 = distance2_between(part, node), distance = sqrtf(distance2);
            radius = larger(radius, distance + (float)part->radius);
            weighted += part->mass * power(typical_distance(distance2, distance, part->spread) * per_bound,
                                           source_order(ORDER));
        }
    }
    set_size(node, source_order(ORDER), radius,
             weighted * power(bound * inverse_or_zero(radius), source_order(ORDER)));
}

DEVICE_INLINE void fit_node(const Fit &fit, uint32_t place)
{
    const Span run = heap_span(fit.run, place);
    const size_t index = fit.before_root + place;
    Node node = {};
    node.softening = fit.softening;
    node.first = (uint32_t)run.first;
    node.count = (uint32_t)span_length(run);
    if (node.count == 0)
        return;
    if (node.count <= LEAF_SIZE) {
        fit_leaf(fit, &node, fit.forest.moments + index * STRIDE);
    } else {
        node.child = (int32_t)(index + place);
        centre_parent(&node, fit.forest.nodes);
        measure_parent(fit, &node);
    }
    fit.forest.nodes[index] = node;
    if (node.child != NODE_LEAF)
        merge_moments(&fit.forest, index);
}

/* The block of a level that needs only one carries on to the root. */
__global__ void __launch_bounds__(FIT_THREADS) fit_kernel(Fit fit)
{
    for (uint32_t nodes = fit.nodes; nodes > 0; nodes /= 2) {
        if (thread_number() < nodes)
            fit_node(fit, nodes + (uint32_t)thread_number());
        if (gridDim.x > 1)
            return;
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
    for (; fit.nodes > FIT_THREADS; fit.nodes /= 2)
        launch(fit_kernel, fit.nodes / FIT_THREADS, FIT_THREADS, 0, fit);
    launch(fit_kernel, 1, FIT_THREADS, 0, fit);
}

} // namespace
