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

/* The bodies of a place. Below a leaf there are none. */
__device__ inline Span heap_span(Span run, uint32_t place)
{
    for (int bit = 30 - __clz((int)place); bit >= 0; bit--) {
        if (span_length(run) <= LEAF_SIZE)
            return Span{run.end, run.end};
        const size_t middle = heap_middle(run);
        run = place >> bit & 1 ? Span{middle, run.end} : Span{run.first, middle};
    }
    return run;
}
