/* A sink of at most a warp of bodies takes its remaining sources, as they are decided. Each lane tests a
 * source; then each lane stands for a body, and reads sources from shared memory. Where there are fewer
 * bodies than lanes, several lanes stand for each and share the sources. */
#pragma once

#include "gpu/order/walker.cuh"

namespace
{

/* A lane's share of the near field. */
struct Receiver {
    float x, y, z;
    unsigned width;                            /* the number of bodies, rounded up to a power of two */
    unsigned slice, slices;                    /* among the lanes of the same body */
    float field[FIELD_SIZE], lost[FIELD_SIZE]; /* by rounding */
    float coincident;
    float closest; /* the greatest inverse distance of a close pair */
};

/* Where forces cancel, the rounding of long sums is all the error there is. So this is Kahan's sum. */
DEVICE_INLINE void receive(Receiver *to, const float field[FIELD_SIZE])
{
    for (int k = 0; k < FIELD_SIZE; k++) {
        const float more = field[k] + to->lost[k], sum = to->field[k] + more;
        to->lost[k] = more - (sum - to->field[k]);
        to->field[k] = sum;
    }
}

template <bool reached>
DEVICE_INLINE void apply_multipoles(Kernel kernel, unsigned first, unsigned end, Receiver *to)
{
    float field[FIELD_SIZE] = {}, newton[ORDER + 1];
    newton_derivatives(DERIVATIVES, newton);
#pragma unroll 1
    for (unsigned j = first + to->slice; j < end; j += to->slices) {
        float term[MULTIPOLE_SIZE];
        load_quads<MULTIPOLE_SIZE>(workspace().near.multipoles[j].term, term);
        Ray ray;
        cast_ray(kernel, reached, DERIVATIVES, term[0] - to->x, term[1] - to->y, term[2] - to->z, term[5],
                 &ray);
        const float potential = term[4] * ray.u;
        m2p(ray.x, ray.y, ray.z, reached ? ray.g : newton, potential, potential * ray.u, term[3] * ray.u,
            term + MULTIPOLE_HEAD, field);
    }
    receive(to, field);
    count_steps(STEP_M2P, (end - first + to->slices - 1) * to->width / WARP);
}

/* Those that the spline reaches come first. Returns their number in all. */
DEVICE_INLINE unsigned add_multipoles(const WalkTask &task, uint32_t id, const Nodes &source, bool whole,
                                      float nearest2, Receiver *to)
{
    const unsigned lanes = lanes_where(whole);
    if (!lanes)
        return 0;
    const bool reached =
        whole && task.method.kernel == KERNEL_SPLINE && within_spline(nearest2, source.softening);
    const unsigned reached_lanes = lanes_where(reached), reached_count = __popc(reached_lanes);
    if (whole) {
        float moments[STRIDE + 1];
        float term[MULTIPOLE_SIZE] = {source.x,      source.y,    source.z,
                                      source.radius, source.mass, source.softening};
        load_quads<STRIDE>(task.sources.moments + (size_t)id * STRIDE, moments);
        m2p_prepare(moments, term + MULTIPOLE_HEAD);
        const unsigned place =
            reached ? rank_among(reached_lanes) : reached_count + rank_among(lanes & ~reached_lanes);
        store_quads<MULTIPOLE_SIZE>(workspace().near.multipoles[place].term, term);
    }
    __syncwarp();
    if (reached_count)
        apply_multipoles<true>(KERNEL_SPLINE, 0, reached_count, to);
    apply_multipoles<false>(task.method.kernel, reached_count, __popc(lanes), to);
    __syncwarp();
    return __popc(lanes);
}

/* For the same reason, pairs take turns among several sums. */
enum { CHAINS = 4 };

/* A lane's points of a tile have a bit each, the first point the highest. */
enum { MOST_POINTS = 64 };

/* Newton's law, or Plummer's, for a multiple of CHAINS points. Returns those that are left out as special. */
DEVICE_INLINE uint64_t add_plain_pairs(const float4 *points, unsigned count, float core2, float special2,
                                       Receiver *to)
{
    float sums[CHAINS][FIELD_SIZE] = {};
    uint64_t special = 0;
#pragma unroll 2
    for (const float4 *p = points, *end = points + count; p < end; p += CHAINS) {
        unsigned bits = 0;
#pragma unroll
        for (int chain = 0; chain < CHAINS; chain++) {
            const float4 point = p[chain];
            const float x = point.x - to->x, y = point.y - to->y, z = point.z - to->z;
            const float r2 = x * x + (y * y + (z * z + core2));
            const float u = where(r2 > special2, rough_inverse_root(r2)), mu = point.w * u, f = mu * (u * u);
            bits |= r2 > special2 ? 0 : 1U << (CHAINS - 1 - chain);
            sums[chain][0] += f * x;
            sums[chain][1] += f * y;
            sums[chain][2] += f * z;
            sums[chain][POTENTIAL] += mu;
        }
        special = special << CHAINS | bits;
    }
    for (int k = 0; k < FIELD_SIZE; k++)
        sums[0][k] = (sums[0][k] + sums[1][k]) + (sums[2][k] + sums[3][k]);
    receive(to, sums[0]);
    count_steps(STEP_PLAIN_PAIR, count);
    return special;
}

/* Each lane goes through its own, so the warp takes as long as the lane that has the most. */
template <Kernel kernel>
DEVICE_INLINE void add_special_pairs(const float4 *last, uint64_t special, float softening, Receiver *to)
{
    if (!lanes_where(special != 0))
        return;
    const float same2 = coincident_within2(softening, &workspace().sink);
    float field[FIELD_SIZE] = {};
    count_steps(STEP_SPECIAL_PAIR, (unsigned)warp_greatest(__popcll(special)));
    for (; special; special &= special - 1) {
        const float4 point = last[1 - __ffsll((long long)special)];
        const Points source = {point.x - to->x, point.y - to->y, point.z - to->z, point.w, softening, 0};
        const float r2 = norm2(source.x, source.y, source.z);
        to->closest = maximum(to->closest, add_softened_pair(kernel, &source, r2, r2 > same2, field));
        to->coincident += where(r2 <= same2, point.w);
    }
    receive(to, field);
}

/* A sink this small, in units of the spline's reach, has hardly any plain pairs to look for. */
#define SUBMERGED 0.35F

DEVICE_INLINE void add_tile(Kernel kernel, unsigned leaves, float softening, Receiver *to)
{
    const Sink &sink = workspace().sink;
    const unsigned count = (leaves * LEAF_SIZE * to->width + CHAINS * WARP - 1) / (CHAINS * WARP) * CHAINS;
    const float4 *points = workspace().near.points + to->slice * count;
    const bool plummer = kernel == KERNEL_PLUMMER;
    const float softening2 = softening * softening, reach = SUBMERGED * (float)SPLINE_REACH * softening;
    const uint64_t special = !plummer && sink.radius > 0 && sink.radius < reach
                                 ? ~UINT64_C(0) >> (MOST_POINTS - count)
                                 : add_plain_pairs(points, count, plummer ? softening2 : 0,
                                                   special_within2(kernel, softening2, &sink), to);
    if (plummer)
        add_special_pairs<KERNEL_PLUMMER>(points + count - 1, special, softening, to);
    else
        add_special_pairs<KERNEL_SPLINE>(points + count - 1, special, softening, to);
}

/* Listed leaves, from this one on. All the loads come before the stores, so that they overlap. */
DEVICE_INLINE void load_tile(const WalkTask &task, unsigned first, unsigned leaves)
{
    NearLists &lists = workspace().near;
    enum { ROWS = TILE_LEAVES * LEAF_SIZE / WARP };
    float4 points[ROWS];
#pragma unroll
    for (unsigned row = 0; row < ROWS; row++) {
        const unsigned leaf = (row * WARP + lane()) / LEAF_SIZE;
        points[row] =
            load_leaf_point(task, leaf < leaves ? lists.leaves[first + leaf] : uint2{}, lane() % LEAF_SIZE);
    }
#pragma unroll
    for (unsigned row = 0; row < ROWS; row++)
        lists.points[row * WARP + lane()] = points[row];
    count_steps(STEP_LOAD, (leaves + 1) / 2);
}

/* Leaves of the same softening go together. Returns their number in all. */
DEVICE_INLINE unsigned add_leaf_pairs(const WalkTask &task, uint32_t id, float softening, bool wanted,
                                      Receiver *to)
{
    const unsigned all = lanes_where(wanted),
                   most = min((unsigned)TILE_LEAVES, MOST_POINTS / LEAF_SIZE * to->slices);
    const uint2 own = load_leaf(task, id);
    for (unsigned left = all; left;) {
        const float shared_softening = __shfl_sync(ALL_LANES, softening, __ffs((int)left) - 1);
        const unsigned alike = left & lanes_where(softening == shared_softening);
        if (has_own_lane(alike))
            workspace().near.leaves[rank_among(alike)] = own;
        __syncwarp();
        for (unsigned first = 0, count = __popc(alike); first < count; first += most) {
            const unsigned leaves = min(count - first, most);
            load_tile(task, first, leaves);
            __syncwarp();
            add_tile(task.method.kernel, leaves, shared_softening, to);
            __syncwarp();
        }
        left &= ~alike;
    }
    return __popc(all);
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
    const Kernel kernel = task.method.kernel;
    Queue queue = {frame->undecided, frame->undecided_count, 0};
    for (unsigned seen = queue.left; !is_empty(queue);) {
        const uint32_t id = take_source(&queue);
        const Nodes source = load_node(task, id);
        const float nearest2 = nearest_distance2(source, bodies);
        const bool whole =
            id && (source.child == NODE_PRUNED || accept_m2p(rule_of(task), &source, nearest2, sink.limit));
        const bool blurred =
            (whole && softened_distance2(kernel, nearest2, source.softening) < sink.blur * sink.blur) ||
            to->closest * sink.blur > 1;
        const unsigned height = queue.height;
        open_sources(&queue, source.child, !whole && source.child > NODE_PRUNED);
        seen += queue.height - height;
        count_steps(STEP_NEAR_TEST, 1);
        if (divisible && (lanes_where(blurred) || (seen > NEAR_BUDGET && !task.method.barnes_hut)))
            return false;
        *cost += M2P_COST * (float)add_multipoles(task, id, source, whole, nearest2, to);
        *cost += LEAF_SIZE * (float)add_leaf_pairs(task, id, source.softening,
                                                   id && !whole && source.child == NODE_LEAF, to);
    }
    return !(divisible && lanes_where(to->closest * sink.blur > 1));
}

} // namespace
