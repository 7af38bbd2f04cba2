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

/* For the same reason, pairs take turns among several sums. */
enum { CHAINS = 4 };

/* A lane's points of a tile have a bit each, the first point the highest. */
enum { MOST_POINTS = 64 };

enum { WHOLE_RANGE = -1 };

/* Newton's law, or Plummer's, for a multiple of CHAINS points, less the long range by the polynomials of this
 * tier. Returns those that are left out as special; their long range is smooth, and is subtracted here. */
template <int tier>
DEVICE_INLINE uint64_t add_plain_pairs(const RangeSplit *split, const float4 *points, unsigned count,
                                       float core2, float special2, Receiver *to)
{
    float sums[CHAINS][FIELD_SIZE] = {};
    uint64_t special = 0;
#pragma unroll(tier == WHOLE_RANGE ? 2 : 1)
    for (const float4 *p = points, *end = points + count; p < end; p += CHAINS) {
        unsigned bits = 0;
#pragma unroll
        for (int chain = 0; chain < CHAINS; chain++) {
            const float4 point = p[chain];
            const float x = point.x - to->x, y = point.y - to->y, z = point.z - to->z;
            const float r2 = x * x + (y * y + (z * z + core2));
            const float u = where(r2 > special2, rough_inverse_root(r2));
            float mu = point.w * u, f = mu * (u * u);
            if constexpr (tier != WHOLE_RANGE) {
                const LongPair smooth = long_pair(split, tier, r2 - core2);
                f = where(within_cutoff(split, r2 - core2), f - point.w * smooth.force);
                mu = where(within_cutoff(split, r2 - core2), mu - point.w * smooth.potential);
            }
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

/* Each tier has a loop of its own. */
template <int tier = 0, class... Arguments>
DEVICE_INLINE uint64_t add_short_pairs(int wanted, Arguments... arguments)
{
    if constexpr (tier < FITTED_TIERS)
        if (wanted > tier)
            return add_short_pairs<tier + 1>(wanted, arguments...);
    return add_plain_pairs<tier>(arguments...);
}

DEVICE_INLINE void add_any_pair(Kernel kernel, float4 point, float softening, float same2,
                                float field[FIELD_SIZE], Receiver *to)
{
    const Points source = {point.x - to->x, point.y - to->y, point.z - to->z, point.w, softening, 0};
    const float r2 = norm2(source.x, source.y, source.z);
    const bool apart = r2 > same2;
    to->closest = maximum(to->closest, add_softened_pair(kernel, &source, r2, apart, field));
    if (!apart)
        to->coincident += point.w;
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
    unsigned bits = (unsigned)special, earlier = (unsigned)(special >> 32); /* 64 at once would be slower */
    while (bits | earlier) {
        if (!bits) {
            bits = earlier;
            earlier = 0;
            last -= 32;
        }
        const int back = 31 - __clz((int)bits);
        bits ^= 1U << back;
        add_any_pair(kernel, last[-back], softening, same2, field, to);
    }
    receive(to, field);
}

DEVICE_INLINE void add_spline_pairs(const float4 *points, unsigned count, float softening, Receiver *to)
{
    const float same2 = coincident_within2(softening, &workspace().sink);
    float field[FIELD_SIZE] = {};
#pragma unroll 1
    for (const float4 *p = points, *end = points + count; p < end; p += CHAINS)
#pragma unroll
        for (int chain = 0; chain < CHAINS; chain++)
            add_any_pair(KERNEL_SPLINE, p[chain], softening, same2, field, to);
    receive(to, field);
    count_steps(STEP_SPLINE_PAIR, count);
}

DEVICE_INLINE void add_tile(const WalkTask &task, unsigned leaves, float softening, int tier, Receiver *to)
{
    const Kernel kernel = task.method.kernel;
    const Sink &sink = workspace().sink;
    const unsigned count = (leaves * LEAF_SIZE * to->width + CHAINS * WARP - 1) / (CHAINS * WARP) * CHAINS;
    const float4 *points = workspace().near.points + to->slice * count;
    const bool plummer = kernel == KERNEL_PLUMMER;
    const float softening2 = softening * softening;
    if (!plummer && !SHORT_RANGE && sink.radius > 0 && sink.radius < task.tuning.submerged * softening) {
        add_spline_pairs(points, count, softening, to);
        return;
    }
    const float core2 = plummer ? softening2 : 0, special2 = special_within2(kernel, softening2, &sink);
    const uint64_t special =
        SHORT_RANGE ? add_short_pairs(tier, &task.method.split, points, count, core2, special2, to)
                    : add_plain_pairs<WHOLE_RANGE>(NULL, points, count, core2, special2, to);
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

/* That serves every pair with the wanted leaves. */
DEVICE_INLINE int tier_for(const WalkTask &task, const Nodes &source, bool wanted)
{
    const float reach = sqrtf(norm2(source.x, source.y, source.z)) + source.radius + workspace().sink.radius;
    return split_pair_tier(&task.method.split, warp_greatest(where(wanted, reach)));
}

/* Leaves of the same softening go together. Returns their number in all. */
DEVICE_INLINE unsigned add_leaf_pairs(const WalkTask &task, uint32_t id, const Nodes &source, bool wanted,
                                      Receiver *to)
{
    const unsigned all = lanes_where(wanted),
                   most = min((unsigned)TILE_LEAVES, MOST_POINTS / LEAF_SIZE * to->slices);
    const uint2 own = load_leaf(task, id);
    const float softening = source.softening;
    const int tier = SHORT_RANGE ? tier_for(task, source, wanted) : WHOLE_RANGE;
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
            add_tile(task, leaves, shared_softening, tier, to);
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
        const bool accepted =
            source.child == NODE_PRUNED || accept_m2p(rule_of(task), &source, nearest2, sink.limit);
        const bool matters =
            id && !(SHORT_RANGE && is_cut_off(&task.method.split, nearest2, source.radius, accepted));
        const bool whole = matters && accepted, rest = matters && !accepted;
        const bool blurred =
            (whole && softened_distance2(kernel, nearest2, source.softening) < sink.blur * sink.blur) ||
            to->closest * sink.blur > 1;
        const unsigned height = queue.height;
        open_sources(&queue, (uint32_t)source.child | image_bits(id), rest && source.child > NODE_PRUNED);
        seen += queue.height - height;
        count_steps(STEP_NEAR_TEST, 1);
        if (divisible && (lanes_where(blurred) || (seen > NEAR_BUDGET && !task.method.barnes_hut)))
            return false;
        *cost += add_multipoles(task, id, source, whole, nearest2, to);
        *cost += LEAF_SIZE * (float)add_leaf_pairs(task, id, source, rest && source.child == NODE_LEAF, to);
    }
    return !(divisible && lanes_where(to->closest * sink.blur > 1));
}

} // namespace
