/* A sink takes what it can into its local expansion. Each lane tests a source, and does a whole M2L in its
 * own registers; the lanes' sums are added up once for a list. */
#pragma once

#include "gpu/order/walker.cuh"

namespace
{

/* Where the sums would not fit in registers, a list is gone through several times, for a share of them each
 * time. The compiler drops the arithmetic of the others. */
enum { MOST_SUMS = 80 };
enum {
    SUM_PASSES = (SUM_TERMS + MOST_SUMS - 1) / MOST_SUMS,
    PASS_TERMS = (SUM_TERMS + SUM_PASSES - 1) / SUM_PASSES
};

/* M2P takes the whole warp and M2L one lane, so the last expansion tries sources this much smaller too. */
#define LAST_OPENING 0.5F

DEVICE_INLINE void cast_far_ray(const WalkTask &task, float x, float y, float z, float softening, Ray *ray)
{
    const Kernel kernel = task.method.kernel;
    const bool reached = kernel == KERNEL_SPLINE && within_spline(norm2(x, y, z), softening);
    newton_derivatives(ORDER, ray->g);
    if (reached)
        cast_ray(KERNEL_SPLINE, true, ORDER, x, y, z, softening, ray);
    else
        cast_ray(kernel, false, ORDER, x, y, z, softening, ray);
    if (SHORT_RANGE)
        keep_short_range(&task.method.split, ORDER, norm2(x, y, z), ray->u, ray->g);
}

DEVICE_INLINE void add_nodes(const WalkTask &task, unsigned count, float *sums)
{
#pragma unroll 1
    for (unsigned j = lane(); j < count; j += WARP) {
        const uint32_t id = workspace().far.m2l[j];
        const Nodes node = load_node(task, id);
        ReadySource source;
        load_moments(task, id, source.moments);
        source.mass = node.mass;
        source.radius = node.radius;
        cast_far_ray(task, node.x, node.y, node.z, node.softening, &source.ray);
        add_source(&source, source.ray.g, workspace().sink.radius, sums);
    }
}

DEVICE_INLINE Points load_wide_point(const WalkTask &task, uint32_t leaf)
{
    const uint2 bodies = load_leaf(task, leaf);
    const unsigned j = lane() % LEAF_SIZE;
    const float4 p = leaf_point(task, bodies, j, load_leaf_body(task, bodies, j));
    const float softening = larger(task.sources.nodes[node_of(leaf)].softening, workspace().sink.softening);
    return Points{p.x, p.y, p.z, p.w, softening, softening * softening};
}

DEVICE_INLINE void add_leaves(const WalkTask &task, unsigned count, float *sums)
{
#pragma unroll 1
    for (unsigned j = lane() / LEAF_SIZE; j < count; j += WARP / LEAF_SIZE) {
        const Points p = load_wide_point(task, workspace().far.p2l[j]);
        Ray ray;
        cast_far_ray(task, p.x, p.y, p.z, p.softening, &ray);
        const float potential = p.mass * ray.u;
        p2l(ray.x, ray.y, ray.z, ray.g, potential, potential * ray.u, workspace().sink.radius * ray.u, sums);
    }
}

/* Lane n sums term n of all lanes. */
DEVICE_INLINE void add_lanes_to_local(const float *terms, float *local)
{
    FarLists &lists = workspace().far;
#pragma unroll
    for (int first = 0; first < LOCAL_TERMS; first += WARP) {
#pragma unroll
        for (int n = 0; n < WARP; n++)
            if (first + n < LOCAL_TERMS)
                lists.terms[n][lane()] = terms[first + n];
        __syncwarp();
        if (first + lane() < LOCAL_TERMS) {
            float sum = 0;
#pragma unroll
            for (int from = 0; from < WARP; from += 4) {
                const float4 quad = *(const float4 *)&lists.terms[lane()][from];
                sum += (quad.x + quad.y) + (quad.z + quad.w);
            }
            local[first + lane()] += sum;
        }
        __syncwarp();
    }
}

template <int pass = 0>
DEVICE_INLINE void add_lists_to_local(const WalkTask &task, unsigned nodes, unsigned leaves, float *local)
{
    float sums[SUM_TERMS] = {}, terms[LOCAL_TERMS];
    add_nodes(task, nodes, sums);
    add_leaves(task, leaves, sums);
#pragma unroll
    for (int n = 0; n < SUM_TERMS; n++)
        if (n / PASS_TERMS != pass)
            sums[n] = 0;
    sums_to_local(sums, terms);
    add_lanes_to_local(terms, local);
    if constexpr (pass + 1 < SUM_PASSES)
        add_lists_to_local<pass + 1>(task, nodes, leaves, local);
}

/* Of the lanes that hold wide leaves, those whose every body may enter the expansion. Two leaves at
 * a time. */
DEVICE_INLINE unsigned try_p2l(const WalkTask &task, uint32_t id, unsigned wide)
{
    static_assert(WARP == 2 * LEAF_SIZE, "each half of the warp takes a leaf");
    unsigned accepted = 0;
    while (wide) {
        const unsigned first = wide & -wide, rest = wide ^ first, second = rest ? rest & -rest : first;
        const uint32_t leaf =
            __shfl_sync(ALL_LANES, id, __ffs((int)(lane() < LEAF_SIZE ? first : second)) - 1);
        const Points point = load_wide_point(task, leaf);
        const unsigned refused = lanes_where(!accept_p2l(rule_of(task), &point, &workspace().sink));
        accepted |= (refused << LEAF_SIZE ? 0 : first) | (refused >> LEAF_SIZE ? 0 : second);
        wide &= ~(first | second);
        count_steps(STEP_FAR_TEST, 1);
    }
    return accepted;
}

/* Replaces the frame's undecided sources by those that its parts must look at, and opens any that are wider
 * than the sink. Returns false, with the frame spoilt, if they do not fit in `kept`. */
DEVICE_INLINE bool sift_far(const WalkTask &task, Frame *frame, unsigned bodies, uint32_t *kept)
{
    FarLists &lists = workspace().far;
    const Sink &sink = workspace().sink;
    Queue queue = {frame->undecided_count, 0};
    unsigned kept_end = frame->kept_end, nodes = 0, leaves = 0;
    const bool last = bodies <= task.tuning.sink_leaf;
    while (!is_empty(queue)) {
        if (kept_end + WARP > task.tuning.kept_room)
            return false;
        const uint32_t id = take_source(frame, &queue);
        const Nodes source = load_node(task, id);
        const bool accepted = accept_m2l(rule_of(task), &source, &sink);
        const bool matters =
            id && !(SHORT_RANGE && is_cut_off(&task.method.split, norm2(source.x, source.y, source.z),
                                              source.radius + sink.radius, accepted));
        const bool taken = matters && accepted, rest = matters && !accepted;
        const float widest_kept = last ? LAST_OPENING * sink.radius : sink.radius;
        const bool opened = rest && source.child > NODE_PRUNED && widest_kept < source.radius;
        const bool wide =
            rest && source.child == NODE_LEAF && !last && P2L_RATIO * sink.radius < source.radius;
        const unsigned by_body = try_p2l(task, id, lanes_where(wide));
        warp_append(lists.m2l, &nodes, id, taken);
        if (by_body)
            warp_append(lists.p2l, &leaves, id, has_own_lane(by_body));
        warp_append(kept, &kept_end, id, rest && !opened && !has_own_lane(by_body));
        open_sources(&queue, (uint32_t)source.child | image_bits(id), opened);
        count_steps(STEP_FAR_TEST, 1);
        if (nodes + WARP > M2L_ROOM || leaves + WARP > P2L_ROOM || (is_empty(queue) && nodes + leaves)) {
            count_steps(STEP_M2L, (nodes + WARP - 1) / WARP);
            count_steps(STEP_P2L, (leaves + 1) / 2);
            count_steps(STEP_GATHER, 1);
            if (lane() == 0) {
                frame->has_local = true;
                frame->cost +=
                    (M2L_COST * (float)nodes + P2L_COST * (float)(LEAF_SIZE * leaves)) / (float)bodies;
            }
            add_lists_to_local(task, nodes, leaves, frame->local);
            nodes = leaves = 0;
        }
    }
    __syncwarp();
    if (lane() == 0) {
        frame->undecided = kept + frame->kept_end;
        frame->undecided_count = kept_end - frame->kept_end;
        frame->kept_end = kept_end;
    }
    return true;
}

} // namespace
