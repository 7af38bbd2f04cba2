/* How one warp chooses where to divide up to FINISH_SIZE bodies whose positions are in shared memory. */
#pragma once

#include "gpu/heap.cuh"
#include "gpu/replica.cuh"
#include "gpu/warp.cuh"

/* A block puts a run of this many bodies in order by itself. */
enum { FINISH_SIZE = 1024 };

enum { BY_SPHERE = 3 };

struct Split {
    double origin[3];
    int axis; /* or BY_SPHERE */
};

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

/* Bodies held by a block, in the solver's units. */
struct Held {
    double position[3][FINISH_SIZE];
    uint32_t key[FINISH_SIZE];
    uint16_t item[2][FINISH_SIZE]; /* the order so far, and the next */
};

__device__ inline void hold(Held &held, const Ordering &ordering, unsigned item, uint32_t body)
{
    for (int k = 0; k < 3; k++)
        held.position[k][item] = ordering.position[k][body] * ordering.length_scale;
    held.item[0][item] = (uint16_t)item;
}

/* Bodies go to the left in the order of this. `coordinate` is only asked for what matters. */
template <class Coordinate> __device__ inline double split_key(const Split &split, Coordinate coordinate)
{
    if (split.axis != BY_SPHERE)
        return coordinate(split.axis) - along(split.origin, split.axis);
    double distance2 = 0;
#pragma unroll
    for (int k = 0; k < 3; k++) {
        const double offset = coordinate(k) - split.origin[k];
        distance2 += offset * offset;
    }
    return distance2;
}

__device__ inline Split find_core(const Held &held, const uint16_t *item, unsigned count, Split sphere,
                                  float variance)
{
    float reach2 = 1;
    for (int round = 0; round < CORE_ROUNDS; round++) {
        float sum[3] = {}, weights = 0, spread = 0;
        for (unsigned j = lane(); j < count; j += WARP) {
            float x[3];
            for (int k = 0; k < 3; k++)
                x[k] = (float)(held.position[k][item[j]] - sphere.origin[k]);
            const float r2 = norm2(x[0], x[1], x[2]) / variance, weight = core_weight(r2, reach2);
            for (int k = 0; k < 3; k++)
                sum[k] += weight * x[k];
            spread += weight * r2;
            weights += weight;
        }
        const float per_weight = inverse_or_zero(warp_sum(weights));
        for (int k = 0; k < 3; k++)
            sphere.origin[k] += warp_sum(sum[k]) * per_weight;
        reach2 = larger(warp_sum(spread) * per_weight, LEAST_REACH2);
    }
    return sphere;
}

__device__ inline Split choose_split(const Held &held, const uint16_t *item, unsigned count)
{
    Split split;
    float mean[3], variance[3];
#pragma unroll
    for (int k = 0; k < 3; k++) {
        split.origin[k] = held.position[k][item[count / 2]];
        float sum = 0, squares = 0;
        for (unsigned j = lane(); j < count; j += WARP) {
            const float x = (float)(held.position[k][item[j]] - split.origin[k]);
            sum += x;
            squares += x * x;
        }
        mean[k] = warp_sum(sum) / (float)count;
        variance[k] = warp_sum(squares) / (float)count - mean[k] * mean[k];
    }
    const float widest = larger(variance[0], larger(variance[1], variance[2]));
    const float total = variance[0] + variance[1] + variance[2];
    split.axis = widest == variance[0] ? 0 : widest == variance[1] ? 1 : 2;
    if (count < FEWEST_FOR_SPHERE || !(widest < ROUND_SHARE * total && total > FLT_MIN))
        return split;
    const Split sphere = {{split.origin[0] + mean[0], split.origin[1] + mean[1], split.origin[2] + mean[2]},
                          BY_SPHERE};
    float fourth = 0;
    for (unsigned j = lane(); j < count; j += WARP) {
        const float r2 = (float)split_key(sphere, [&](int k) { return held.position[k][item[j]]; }) / total;
        fourth += r2 * r2;
    }
    return warp_sum(fourth) > HEAVY_TAIL * (float)count ? find_core(held, item, count, sphere, total) : split;
}

/* Each lane writes the keys that it will read. */
__device__ inline void write_keys(const Held &held, const uint16_t *item, unsigned count, const Split &split,
                                  uint32_t *key)
{
    for (unsigned j = lane(); j < count; j += WARP)
        key[j] = ordered_bits((float)split_key(split, [&](int k) { return held.position[k][item[j]]; }));
}

/* The lowest `rank` keys are those below the value, and the first `ties` that equal it. */
struct Threshold {
    uint32_t value, ties;
};

/* Bit by bit from the top, until the value falls in the gap that is wanted. */
__device__ inline Threshold find_threshold(const uint32_t *key, unsigned count, unsigned rank)
{
    Threshold threshold = {0, rank};
    for (uint32_t bit = 1U << 31; bit && threshold.ties; bit >>= 1) {
        const uint32_t trial = threshold.value | bit;
        unsigned below = 0;
        for (unsigned row = 0; row < count; row += WARP)
            below += __popc(lanes_where(row + lane() < count && key[row + lane()] < trial));
        if (below <= rank)
            threshold = Threshold{trial, rank - below};
    }
    return threshold;
}

/* A stable partition in progress. Ties go to the left until they run out. */
struct Partition {
    uint32_t left, right; /* the next free places */
    uint32_t ties;
};

/* The new place of each lane's item. The lanes that have one come first. */
__device__ inline uint32_t partition_row(Partition *partition, bool present, bool below, bool tied)
{
    const unsigned tied_lanes = lanes_where(present && tied);
    const bool goes_left = present && (below || (tied && rank_among(tied_lanes) < partition->ties));
    const unsigned left_lanes = lanes_where(goes_left), before = rank_among(left_lanes);
    const uint32_t place = goes_left ? partition->left + before : partition->right + lane() - before;
    partition->ties -= min(partition->ties, (unsigned)__popc(tied_lanes));
    partition->left += __popc(left_lanes);
    partition->right += WARP - __popc(left_lanes);
    return place;
}
