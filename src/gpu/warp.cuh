/* What the 32 threads of a warp do together. All of them must call each of these. Sums are taken in a fixed
 * order, and every lane gets the same bits. */
#pragma once

#include "gpu/runtime.cuh"

#define ALL_LANES 0xffffffffU

__device__ inline unsigned lane(void) { return threadIdx.x % WARP; }
__device__ inline unsigned lanes_where(bool vote) { return __ballot_sync(ALL_LANES, vote); }
__device__ inline bool has_own_lane(unsigned lanes) { return lanes >> lane() & 1; }

/* How many of these lanes come before the caller's. */
__device__ inline unsigned rank_among(unsigned lanes) { return __popc(lanes & ((1U << lane()) - 1)); }

/* Over the lanes that are a multiple of `stride` apart. */
template <class T> __device__ inline T warp_sum(T value, unsigned stride = 1)
{
    for (unsigned apart = WARP / 2; apart >= stride; apart /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, apart);
    return value;
}

/* A team is a power of two of neighbouring lanes. */
template <class T> __device__ inline T team_sum(T value, unsigned team)
{
    for (unsigned apart = 1; apart < team; apart *= 2)
        value += __shfl_xor_sync(ALL_LANES, value, apart);
    return value;
}

template <class T> __device__ inline T warp_greatest(T value, unsigned team = WARP)
{
    for (unsigned apart = team / 2; apart > 0; apart /= 2) {
        const T other = __shfl_xor_sync(ALL_LANES, value, apart);
        value = other > value ? other : value;
    }
    return value;
}

/* Adds the items of the lanes that want it to the end of a list, in the order of the lanes. */
template <class T> __device__ inline void warp_append(T *list, unsigned *count, T item, bool wanted)
{
    const unsigned lanes = lanes_where(wanted);
    if (wanted)
        list[*count + rank_among(lanes)] = item;
    *count += __popc(lanes);
}

/* Over the earlier lanes of the caller's team. */
__device__ inline unsigned sum_before(unsigned value, unsigned team = WARP)
{
    unsigned through = value;
    for (unsigned apart = 1; apart < team; apart *= 2) {
        const unsigned earlier = __shfl_sync(ALL_LANES, through, (lane() - apart) % WARP);
        through += lane() % team >= apart ? earlier : 0;
    }
    return through - value;
}
