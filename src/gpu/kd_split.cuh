/* How a warp chooses where to divide the bodies that it holds in shared memory. Each lane has a row of up to
 * ROW_SIZE of them. A node is a team of neighbouring lanes, so all the nodes of a level are divided at once.
 */
#pragma once

#include "gpu/heap.cuh"
#include "gpu/replica.cuh"
#include "gpu/warp.cuh"

/* A warp puts a run of FINISH_SIZE bodies in order by itself. */
enum { ROW_SIZE = 2 * LEAF_SIZE, FINISH_SIZE = WARP * ROW_SIZE };

enum { BY_SPHERE = 3 };

struct Ordering {
    const double *position[3];
    double length_scale;
    Span run;          /* of the whole heap */
    uint32_t segments; /* the nodes of the level at hand */
    const uint32_t *from;
    uint32_t *to;
};

/* Puts each segment in kd order. `from` and `to` may be the same. */
void finish_segments(Ordering ordering);

/* The padding puts the rows in different banks. */
struct Held {
    float position[3][FINISH_SIZE + WARP]; /* by item; from one of the bodies, in the solver's units */
    uint16_t item[WARP][ROW_SIZE + 2];
};

__device__ inline unsigned item_of_slot(unsigned slot) { return slot + slot / ROW_SIZE; }
__device__ inline unsigned slot_of_item(unsigned item) { return item - item / (ROW_SIZE + 1); }
__device__ inline uint16_t &held_at(Held &held, unsigned slot)
{
    return held.item[slot / ROW_SIZE][slot % ROW_SIZE];
}

__device__ inline void locate(const Ordering &ordering, uint32_t body, double position[3])
{
    for (int k = 0; k < 3; k++)
        position[k] = __ldg(ordering.position[k] + body) * ordering.length_scale;
}

/* Each lane brings `rounds` bodies; choose(round) gives the slot of one, and its place in the index. */
template <class Choose>
__device__ inline void hold(Held &held, const Ordering &ordering, const double origin[3], unsigned rounds,
                            Choose choose)
{
    enum { AT_ONCE = 8 }; /* all of their loads come before the stores, so that they overlap */
    for (unsigned first = 0; first < rounds; first += AT_ONCE) {
        double position[AT_ONCE][3];
#pragma unroll
        for (unsigned j = 0; j < AT_ONCE; j++)
            locate(ordering, ordering.from[choose(first + j).y], position[j]);
#pragma unroll
        for (unsigned j = 0; j < AT_ONCE; j++) {
            const unsigned slot = choose(first + j).x,
                           item = held_at(held, slot) = (uint16_t)item_of_slot(slot);
            for (int k = 0; k < 3; k++)
                held.position[k][item] = (float)(position[j][k] - origin[k]);
        }
    }
    __syncwarp();
}

struct Team {
    unsigned lanes; /* a power of two, the same for all teams */
    unsigned count; /* of its bodies */
    unsigned own;   /* those in the caller's row */
};

/* Calls visit(x) with the offset of each body in the caller's row. */
template <class Visit>
__device__ inline void visit_row(const Held &held, const Team &team, const float origin[3], Visit visit)
{
#pragma unroll 8
    for (unsigned j = 0; j < team.own; j++) {
        const unsigned item = held.item[lane()][j];
        const float x[3] = {held.position[0][item] - origin[0], held.position[1][item] - origin[1],
                            held.position[2][item] - origin[2]};
        visit(x);
    }
}

template <class Real> struct Split {
    Real origin[3];
    int axis; /* or BY_SPHERE */
};

/* Bodies go to the left in the order of this. `coordinate` is only asked for what matters. */
template <class Real, class Coordinate>
__device__ inline Real split_key(const Split<Real> &split, Coordinate coordinate)
{
    if (split.axis != BY_SPHERE)
        return coordinate(split.axis) - along(split.origin, split.axis);
    Real distance2 = 0;
#pragma unroll
    for (int k = 0; k < 3; k++) {
        const Real offset = coordinate(k) - split.origin[k];
        distance2 += offset * offset;
    }
    return distance2;
}

__device__ inline void find_core(const Held &held, const Team &team, float per_variance, float centre[3])
{
    float reach2 = 1;
    for (int round = 0; round < CORE_ROUNDS; round++) {
        float sum[3] = {}, weights = 0, spread = 0;
        visit_row(held, team, centre, [&](const float *x) {
            const float r2 = norm2(x[0], x[1], x[2]) * per_variance, weight = core_weight(r2, reach2);
            for (int k = 0; k < 3; k++)
                sum[k] += weight * x[k];
            spread += weight * r2;
            weights += weight;
        });
        const float per_weight = inverse_or_zero(team_sum(weights, team.lanes));
        for (int k = 0; k < 3; k++)
            centre[k] += team_sum(sum[k], team.lanes) * per_weight;
        reach2 = larger(team_sum(spread, team.lanes) * per_weight, LEAST_REACH2);
    }
}

/* In a sample with a heavy tail a few bodies make the variance, and the widest axis's share of it is too
 * large by about this, over the root of their number. */
#define SHARE_NOISE 0.4F

__device__ inline Split<float> choose_split(const Held &held, const Team &team, bool sampled)
{
    Split<float> split = {};
    for (int k = 0; k < 3 && team.count; k++)
        split.origin[k] = held.position[k][held.item[lane() & -team.lanes][0]];
    float sum[3] = {}, squares[3] = {}, centre[3], variance[3];
    visit_row(held, team, split.origin, [&](const float *x) {
        for (int k = 0; k < 3; k++) {
            sum[k] += x[k];
            squares[k] += x[k] * x[k];
        }
    });
    const float per_count = inverse_or_zero((float)team.count);
#pragma unroll
    for (int k = 0; k < 3; k++) {
        const float mean = team_sum(sum[k], team.lanes) * per_count;
        variance[k] = team_sum(squares[k], team.lanes) * per_count - mean * mean;
        centre[k] = split.origin[k] + mean;
    }
    const float widest = larger(variance[0], larger(variance[1], variance[2]));
    const float total = variance[0] + variance[1] + variance[2], per_total = inverse_or_zero(total);
    split.axis = widest == variance[0] ? 0 : widest == variance[1] ? 1 : 2;
    if (!lanes_where(team.count >= FEWEST_FOR_SPHERE && (sampled || widest < ROUND_SHARE * total)))
        return split;
    float fourth = 0;
    visit_row(held, team, centre,
              [&](const float *x) { fourth += power(norm2(x[0], x[1], x[2]) * per_total, 2); });
    const float tail = team_sum(fourth, team.lanes) * per_count,
                noise = where(sampled, SHARE_NOISE * sqrtf(tail * per_count));
    const bool by_sphere =
        team.count >= FEWEST_FOR_SPHERE && tail > HEAVY_TAIL && widest < (ROUND_SHARE + noise) * total;
    if (lanes_where(by_sphere))
        find_core(held, team, per_total, centre);
    return by_sphere ? Split<float>{{centre[0], centre[1], centre[2]}, BY_SPHERE} : split;
}

/* Keys from `low` up to `high` are tied. So many are below each. */
struct Bracket {
    float low, high;
    unsigned below_low, below_high;
};

/* Of the caller's row, and infinite past its end. The bracket holds all of the team's. */
struct Keys {
    float key[ROW_SIZE];
    Bracket all;
};

__device__ inline Keys keys_of(const Held &held, const Team &team, const Split<float> &split)
{
    Keys keys;
    float low = FLT_MAX, high = -FLT_MAX;
#pragma unroll
    for (unsigned j = 0; j < ROW_SIZE; j++) {
        const unsigned item = held.item[lane()][j < team.own ? j : 0];
        keys.key[j] = INFINITY;
        if (j < team.own) {
            keys.key[j] = split_key(split, [&](int k) { return held.position[k][item]; });
            low = minimum(low, keys.key[j]);
            high = maximum(high, keys.key[j]);
        }
    }
    low = -warp_greatest(-low, team.lanes);
    high = warp_greatest(high, team.lanes);
    keys.all = Bracket{low, high + larger(2 * FLT_EPSILON * fabsf(high), FLT_MIN), 0, team.count};
    return keys;
}

__device__ inline unsigned count_below(const Keys &keys, float value)
{
    float counts[4] = {}; /* whose additions overlap, and take no turns with the comparisons */
#pragma unroll
    for (unsigned j = 0; j < ROW_SIZE; j++)
        counts[j % 4] += keys.key[j] < value ? 1.0F : 0;
    return (unsigned)((counts[0] + counts[1]) + (counts[2] + counts[3]));
}

/* By bisection, until this rank is at an end of the bracket or only a few are tied. */
__device__ inline Bracket bracket_rank(const Keys &keys, const Team &team, unsigned rank)
{
    enum { MOST_HALVINGS = 64, TIED_ONE_IN = 128 };
    Bracket b = keys.all;
    for (int halving = 0; halving < MOST_HALVINGS; halving++) {
        const float middle = 0.5F * b.low + 0.5F * b.high;
        const bool open = b.below_low < rank && rank < b.below_high &&
                          b.below_high - b.below_low > team.count / TIED_ONE_IN && b.low < middle &&
                          middle < b.high;
        if (!lanes_where(open))
            break;
        const unsigned below = team_sum(count_below(keys, middle), team.lanes);
        if (open)
            b = below <= rank ? Bracket{middle, b.high, below, b.below_high}
                              : Bracket{b.low, middle, b.below_low, below};
    }
    return b;
}
