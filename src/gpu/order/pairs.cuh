/* The bodies of near leaves, one by one. Leaves wait in a list until they fill whole tiles. */
#pragma once

#include "gpu/order/receiver.cuh"

namespace
{

/* Pairs take turns among several sums, which lessens their rounding. */
enum { CHAINS = 4 };

/* The even and the odd ones of a lane's points. Each has a bit, the first the highest. */
struct PointSets {
    unsigned of_parity[2];
};

/* A lane takes a multiple of so many points from a tile, and at most so many at a time. */
enum { POINTS_AT_ONCE = 8, MOST_POINTS = 64 };
static_assert(WARP / LEAST_WIDTH * POINTS_AT_ONCE <= TILE_LEAVES * LEAF_SIZE, "all slices fit in a tile");

enum { WHOLE_RANGE = -1 };

DEVICE_INLINE void add_pull(float *field, float x, float y, float z, float force, float potential)
{
    field[0] += force * x;
    field[1] += force * y;
    field[2] += force * z;
    field[POTENTIAL] += potential;
}

/* Newton's law, or Plummer's, less the long range by the polynomials of this tier. Returns the points that
 * are left out as special; their long range is smooth, and is subtracted here. */
template <int tier>
DEVICE_INLINE PointSets add_plain_pairs(const RangeSplit *split, const float4 *points, unsigned count,
                                        float core2, float special2, Receiver *to)
{
    float sums[CHAINS][FIELD_SIZE] = {};
    PointSets special = {};
    constexpr int AT_ONCE = tier == WHOLE_RANGE ? (int)POINTS_AT_ONCE : CHAINS;
#pragma unroll 1
    for (unsigned first = 0; first < count; first += AT_ONCE) {
        unsigned bits[2] = {};
#pragma unroll
        for (int j = 0; j < AT_ONCE; j++) {
            const float4 point = points[first + j];
            const float x = point.x - to->x, y = point.y - to->y, z = point.z - to->z;
            const float r2 = x * x + (y * y + (z * z + core2));
            const bool plain = r2 > special2;
            const float u = where(plain || tier == WHOLE_RANGE, rough_inverse_root(r2));
            float mu = point.w * u, f = mu * (u * u);
            if constexpr (tier != WHOLE_RANGE) {
                const LongPair smooth = long_pair(split, tier, r2 - core2);
                f = where(within_cutoff(split, r2 - core2), f - point.w * smooth.force);
                mu = where(within_cutoff(split, r2 - core2), mu - point.w * smooth.potential);
            }
            if (plain || tier != WHOLE_RANGE)
                add_pull(sums[j % CHAINS], x, y, z, f, mu);
            if (!plain)
                bits[j % 2] |= 1U << (AT_ONCE - 1 - j) / 2;
        }
        for (int parity = 0; parity < 2; parity++)
            special.of_parity[parity] = (special.of_parity[parity] << AT_ONCE / 2) + bits[parity];
    }
    for (int k = 0; k < FIELD_SIZE; k++)
        sums[0][k] = (sums[0][k] + sums[1][k]) + (sums[2][k] + sums[3][k]);
    receive(to, sums[0]);
    count_steps(STEP_PLAIN_PAIR, count);
    return special;
}

/* Each tier has a loop of its own. */
template <int tier = 0, class... Arguments>
DEVICE_INLINE PointSets add_short_pairs(int wanted, Arguments... arguments)
{
    if constexpr (tier < FITTED_TIERS)
        if (wanted > tier)
            return add_short_pairs<tier + 1>(wanted, arguments...);
    return add_plain_pairs<tier>(arguments...);
}

DEVICE_INLINE Points seen_by(const Receiver *to, float4 point, float softening)
{
    return Points{point.x - to->x, point.y - to->y, point.z - to->z, point.w, softening, 0};
}

DEVICE_INLINE void add_any_pair(Kernel kernel, float4 point, float softening, float same2,
                                float field[FIELD_SIZE], Receiver *to)
{
    const Points source = seen_by(to, point, softening);
    const float r2 = norm2(source.x, source.y, source.z);
    const bool apart = r2 > same2;
    to->closest = maximum(to->closest, add_softened_pair(kernel, &source, r2, apart, field));
    if (!apart)
        to->coincident += point.w;
}

/* Each lane goes through its own, two at a time, so the warp takes as long as the lane that has the most.
 * Where a set has run out, a point without its mass stands in. */
template <Kernel kernel>
DEVICE_INLINE void add_special_pairs(const float4 *end, PointSets special, float softening, Receiver *to)
{
    const float same2 = coincident_within2(softening, &workspace().sink);
    float field[FIELD_SIZE] = {};
    unsigned rounds = 0;
    for (; lanes_where(special.of_parity[0] | special.of_parity[1]); rounds++)
#pragma unroll
        for (int parity = 0; parity < 2; parity++) {
            unsigned &bits = special.of_parity[parity];
            const int above = __clz((int)(bits | 1));
            float4 point = end[2 * above + parity - MOST_POINTS];
            point.w = where(bits, point.w);
            bits &= 0x7fffffffU >> above;
            add_any_pair(kernel, point, softening, same2, field, to);
        }
    if (rounds) {
        receive(to, field);
        count_steps(STEP_SPECIAL_PAIR, 2 * rounds);
    }
}

/* Whether the spline reaches most pairs, and softens them so well that none needs care: a body may then take
 * its own potential with the rest, as in M2P. */
DEVICE_INLINE bool is_submerged(const WalkTask &task, float softening, const Receiver *to)
{
    const Sink &sink = workspace().sink;
    return !SHORT_RANGE && task.method.kernel == KERNEL_SPLINE && sink.radius > 0 &&
           sink.radius < task.tuning.submerged * softening && sink.blur < softening &&
           !lanes_where(!is_mild_within(to->mass, softening, sink.limit));
}

DEVICE_INLINE void add_spline_pairs(const float4 *points, unsigned count, float softening, Receiver *to)
{
    float field[FIELD_SIZE] = {};
#pragma unroll 1
    for (unsigned first = 0; first < count; first += POINTS_AT_ONCE)
#pragma unroll
        for (int j = 0; j < POINTS_AT_ONCE; j++) {
            const Points source = seen_by(to, points[first + j], softening);
            add_softened_pair(KERNEL_SPLINE, &source, norm2(source.x, source.y, source.z), true, field);
        }
    receive(to, field);
    count_steps(STEP_SPLINE_PAIR, count);
}

/* A lane's points of the tile, at most MOST_POINTS. */
DEVICE_INLINE void add_points(const WalkTask &task, const float4 *points, unsigned count, float softening,
                              int tier, Receiver *to)
{
    const Kernel kernel = task.method.kernel;
    const Sink &sink = workspace().sink;
    const bool plummer = kernel == KERNEL_PLUMMER;
    const float softening2 = softening * softening;
    if (is_submerged(task, softening, to)) {
        add_spline_pairs(points, count, softening, to);
        return;
    }
    const float core2 = plummer ? softening2 : 0, special2 = special_within2(kernel, softening2, &sink);
    const PointSets special =
        SHORT_RANGE ? add_short_pairs(tier, &task.method.split, points, count, core2, special2, to)
                    : add_plain_pairs<WHOLE_RANGE>(NULL, points, count, core2, special2, to);
    if (plummer)
        add_special_pairs<KERNEL_PLUMMER>(points + count, special, softening, to);
    else
        add_special_pairs<KERNEL_SPLINE>(points + count, special, softening, to);
}

DEVICE_INLINE void add_tile(const WalkTask &task, unsigned leaves, float softening, int tier, Receiver *to)
{
    const unsigned count = (leaves * LEAF_SIZE * to->width + POINTS_AT_ONCE * WARP - 1) /
                           (POINTS_AT_ONCE * WARP) * POINTS_AT_ONCE;
    const float4 *points = workspace().near.points + to->slice * count;
#pragma unroll 1
    for (unsigned first = 0; first < count; first += MOST_POINTS)
        add_points(task, points + first, min(count - first, (unsigned)MOST_POINTS), softening, tier, to);
    count_steps(STEP_LOAD, TILE_ROWS);
}

/* A lane's share of a tile that is on its way from memory. */
struct RawTile {
    RawPoint point[TILE_ROWS];
};

/* The calling lane's, in a row of the tile that starts with this listed leaf. */
DEVICE_INLINE uint2 leaf_in_row(unsigned first, unsigned row)
{
    return workspace().near.leaves[first + row * (WARP / LEAF_SIZE) + lane() / LEAF_SIZE];
}

DEVICE_INLINE RawTile request_tile(const WalkTask &task, unsigned first)
{
    RawTile tile;
#pragma unroll
    for (unsigned row = 0; row < TILE_ROWS; row++)
        tile.point[row] = load_leaf_body(task, leaf_in_row(first, row), lane() % LEAF_SIZE);
    return tile;
}

/* Each tile is fetched while the one before it is summed. */
DEVICE_INLINE void add_listed_leaves(const WalkTask &task, unsigned count, float softening, int tier,
                                     Receiver *to)
{
    RawTile tile = request_tile(task, 0);
    for (unsigned first = 0; first < count; first += TILE_LEAVES) {
#pragma unroll
        for (unsigned row = 0; row < TILE_ROWS; row++)
            workspace().near.points[row * WARP + lane()] =
                leaf_point(task, leaf_in_row(first, row), lane() % LEAF_SIZE, tile.point[row]);
        __syncwarp();
        if (first + TILE_LEAVES < count)
            tile = request_tile(task, first + TILE_LEAVES);
        add_tile(task, min(count - first, (unsigned)TILE_LEAVES), softening, tier, to);
        __syncwarp();
    }
}

DEVICE_INLINE NearLeaf near_leaf(const WalkTask &task, uint32_t id, const Nodes &source)
{
    const float reach = sqrtf(norm2(source.x, source.y, source.z)) + source.radius + workspace().sink.radius;
    return NearLeaf{load_leaf(task, id), source.softening, where(SHORT_RANGE, reach)};
}

/* Of at most a warp of leaves. Those of the same softening go together, and the list is filled with empty
 * ones. */
DEVICE_INLINE void add_leaf_pairs(const WalkTask &task, const NearLeaf *leaves, unsigned count, Receiver *to)
{
    __syncwarp();
    const NearLeaf own = leaves[min(lane(), count - 1)];
    const int tier =
        SHORT_RANGE ? split_pair_tier(&task.method.split, warp_greatest(own.reach)) : WHOLE_RANGE;
    for (unsigned left = ALL_LANES >> (WARP - count); left;) {
        const float softening = leaves[__ffs((int)left) - 1].softening;
        const unsigned alike = left & lanes_where(own.softening == softening), listed = __popc(alike);
        workspace().near.leaves[has_own_lane(alike) ? rank_among(alike) : listed + rank_among(~alike)] =
            has_own_lane(alike) ? own.bodies : uint2{};
        __syncwarp();
        add_listed_leaves(task, listed, softening, tier, to);
        left &= ~alike;
    }
}

} // namespace
