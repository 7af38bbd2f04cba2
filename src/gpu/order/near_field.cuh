/* A sink of at most a warp of bodies takes its remaining sources. Each lane tests one. */
#pragma once

#include "gpu/order/pairs.cuh"

namespace
{

/* Sources of M2P are listed in this order, and each kind has a loop of its own. */
enum SeriesKind { SERIES_REACHED, SERIES_FULL, SERIES_QUADRUPOLE };

template <SeriesKind kind>
DEVICE_INLINE void apply_multipoles(const WalkTask &task, unsigned first, unsigned end, Receiver *to)
{
    constexpr bool reached = kind == SERIES_REACHED, quadrupole = kind == SERIES_QUADRUPOLE;
    if (first == end)
        return;
    float field[FIELD_SIZE] = {}, newton[ORDER + 1];
    newton_derivatives(DERIVATIVES, newton);
#pragma unroll 1
    for (unsigned j = first + to->slice; j < end; j += to->slices) {
        float term[MULTIPOLE_SIZE];
        load_quads<MULTIPOLE_SIZE>(workspace().near.multipoles[j].term, term);
        const Kernel kernel = reached ? KERNEL_SPLINE : task.method.kernel;
        const float x = term[0] - to->x, y = term[1] - to->y, z = term[2] - to->z;
        Ray ray;
        if (SHORT_RANGE)
            cast_short_ray(&task.method.split, kernel, reached, DERIVATIVES, x, y, z, term[5], &ray);
        else
            cast_ray(kernel, reached, DERIVATIVES, x, y, z, term[5], &ray);
        const float potential = term[4] * ray.u;
        (quadrupole ? m2p_quadrupole : m2p)(ray.x, ray.y, ray.z, reached || SHORT_RANGE ? ray.g : newton,
                                            potential, potential * ray.u, term[3] * ray.u,
                                            term + MULTIPOLE_HEAD, field);
    }
    receive(to, field);
    count_steps(quadrupole ? STEP_QUADRUPOLE : STEP_M2P, (end - first + to->slices - 1) * to->width / WARP);
}

/* Returns their price. */
DEVICE_INLINE float add_multipoles(const WalkTask &task, uint32_t id, const Nodes &source, bool whole,
                                   float nearest2, Receiver *to)
{
    const unsigned lanes = lanes_where(whole);
    if (!lanes)
        return 0;
    const bool reached =
        whole && task.method.kernel == KERNEL_SPLINE && within_spline(nearest2, source.softening);
    const bool quadrupole = ORDER == (int)ORDER_OF_TWO_TIERS && whole && !reached &&
                            accept_quadrupole(rule_of(task), &source, nearest2, workspace().sink.limit);
    const unsigned reached_lanes = lanes_where(reached),
                   quadrupole_lanes = ORDER == (int)ORDER_OF_TWO_TIERS ? lanes_where(quadrupole) : 0;
    const unsigned reached_end = __popc(reached_lanes), full_end = __popc(lanes & ~quadrupole_lanes);
    if (whole) {
        float moments[STRIDE + 1];
        float term[MULTIPOLE_SIZE] = {source.x,      source.y,    source.z,
                                      source.radius, source.mass, source.softening};
        load_moments(task, id, moments);
        m2p_prepare(moments, term + MULTIPOLE_HEAD);
        const unsigned place = reached ? rank_among(reached_lanes)
                               : quadrupole
                                   ? full_end + rank_among(quadrupole_lanes)
                                   : reached_end + rank_among(lanes & ~(reached_lanes | quadrupole_lanes));
        store_quads<MULTIPOLE_SIZE>(workspace().near.multipoles[place].term, term);
    }
    __syncwarp();
    apply_multipoles<SERIES_REACHED>(task, 0, reached_end, to);
    apply_multipoles<SERIES_FULL>(task, reached_end, full_end, to);
    if (ORDER == (int)ORDER_OF_TWO_TIERS)
        apply_multipoles<SERIES_QUADRUPOLE>(task, full_end, __popc(lanes), to);
    __syncwarp();
    return M2P_COST * (float)full_end + QUADRUPOLE_COST * (float)__popc(quadrupole_lanes);
}

/* A leaf in a halo's outskirts is so stretched that its sphere says little. */
DEVICE_INLINE float nearest_distance2(const Nodes &source, unsigned bodies)
{
    float nearest = INFINITY;
#pragma unroll 4
    for (unsigned i = 0; i < bodies; i++) {
        const float4 body = workspace().near.offset[i];
        nearest = minimum(nearest, norm2(source.x - body.x, source.y - body.y, source.z - body.z));
    }
    count_steps(STEP_NEAREST, bodies);
    return nearest;
}

/* Adds every undecided source to the receivers, and its price to `cost`. A sink that is `divisible` gives up
 * if it is too wide: its lists grow long, or its float offsets blur a close pair. */
DEVICE_INLINE bool sum_near_field(const WalkTask &task, const Frame *frame, unsigned bodies, bool divisible,
                                  Receiver *to, float *cost)
{
    const Sink &sink = workspace().sink;
    Queue queue = {frame->undecided_count, 0};
    for (unsigned seen = queue.left, waiting = 0; !is_empty(queue);) {
        const uint32_t id = take_source(frame, &queue);
        const Nodes source = load_node(task, id);
        const float nearest2 = nearest_distance2(source, bodies);
        const bool accepted =
            source.child == NODE_PRUNED || accept_m2p(rule_of(task), &source, nearest2, sink.limit);
        const bool matters =
            id && !(SHORT_RANGE && is_cut_off(&task.method.split, nearest2, source.radius, accepted));
        const bool whole = matters && accepted, rest = matters && !accepted;
        const bool blurred =
            (whole && nearest2 < sink.blur * sink.blur &&
             is_blurred(rule_of(task), &source, nearest2, sink.radius, sink.blur, sink.limit)) ||
            to->closest * sink.blur > 1;
        const unsigned height = queue.height;
        open_sources(&queue, (uint32_t)source.child | image_bits(id), rest && source.child > NODE_PRUNED);
        seen += queue.height - height;
        count_steps(STEP_NEAR_TEST, 1);
        if (divisible && (lanes_where(blurred) || (seen > NEAR_BUDGET && !task.method.barnes_hut)))
            return false;
        *cost += add_multipoles(task, id, source, whole, nearest2, to);
        warp_append(workspace().near.waiting, &waiting, near_leaf(task, id, source),
                    rest && source.child == NODE_LEAF);
        while (waiting >= WARP || (waiting && is_empty(queue))) {
            const unsigned leaves = min(waiting, (unsigned)WARP);
            waiting -= leaves;
            add_leaf_pairs(task, workspace().near.waiting + waiting, leaves, to);
            *cost += LEAF_SIZE * (float)leaves;
        }
    }
    return !(divisible && lanes_where(to->closest * sink.blur > 1));
}

} // namespace
