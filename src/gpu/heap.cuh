/* Places in the heap over a run of bodies. The root is place 1, and level k starts at place 2^k. */
#pragma once

#include "gpu/runtime.cuh"

/* The bodies that the heap could hold without another level. A node k levels down holds at most 2^-k of that
 * and, unless it is on the lowest level, at least half as many. */
__host__ __device__ inline size_t heap_capacity(Span run)
{
    size_t capacity = LEAF_SIZE;
    while (capacity < span_length(run))
        capacity *= 2;
    return capacity;
}

/* The bodies of a place. Below a leaf there are none. The first places of the lowest level have a leaf each,
 * and the rest share one, a level higher, between two. */
__device__ inline Span heap_span(Span run, uint32_t place)
{
    const uint32_t leaves = (uint32_t)divide_up(span_length(run), LEAF_SIZE);
    const int depth = WARP - __clz((int)leaves - 1), level = WARP - __clz((int)(place / 2));
    const uint32_t lowest = 2 * leaves - (1U << depth), across = place - (1U << level);
    if (level > depth || (level == depth && across >= lowest))
        return Span{run.end, run.end};
    const auto start = [&](uint32_t sibling) {
        const uint32_t below = sibling << (depth - level);
        return min(run.first + (size_t)LEAF_SIZE * min(below, (below + lowest) / 2), run.end);
    };
    return Span{start(across), start(across + 1)};
}
