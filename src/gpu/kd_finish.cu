/* The lowest levels of the kd order: a block for each segment, and a warp for each node within it. */
#include "gpu/kd_split.cuh"

struct Finishing {
    Held held;
    uint32_t body[FINISH_SIZE];
};

__device__ static void divide_node(Held &held, Span node, int side)
{
    const uint16_t *item = held.item[side] + node.first;
    uint16_t *next = held.item[!side] + node.first;
    uint32_t *key = held.key + node.first;
    const unsigned count = (unsigned)span_length(node);
    if (count <= LEAF_SIZE) {
        if (lane() < count)
            next[lane()] = item[lane()];
        return;
    }
    const unsigned left = (unsigned)(heap_middle(node) - node.first);
    write_keys(held, item, count, choose_split(held, item, count), key);
    const Threshold threshold = find_threshold(key, count, left);
    Partition partition = {0, left, threshold.ties};
    for (unsigned row = 0; row < count; row += WARP) {
        const unsigned j = row + lane();
        const uint32_t own = j < count ? key[j] : 0;
        const uint32_t place =
            partition_row(&partition, j < count, own < threshold.value, own == threshold.value);
        if (j < count)
            next[place] = item[j];
    }
}

static __global__ void __launch_bounds__(BLOCK_THREADS) finish_kernel(Ordering ordering)
{
    Finishing &shared = shared_as<Finishing>();
    const Span segment = heap_span(ordering.run, ordering.segments + blockIdx.x);
    const Span whole = {0, span_length(segment)};
    for (unsigned j = threadIdx.x; j < whole.end; j += BLOCK_THREADS) {
        shared.body[j] = ordering.from[segment.first + j];
        hold(shared.held, ordering, j, shared.body[j]);
    }
    __syncthreads();
    int side = 0;
    for (uint32_t nodes = 1; nodes * LEAF_SIZE < whole.end; nodes *= 2, side = !side) {
        for (uint32_t node = threadIdx.x / WARP; node < nodes; node += BLOCK_THREADS / WARP)
            divide_node(shared.held, heap_span(whole, nodes + node), side);
        __syncthreads();
    }
    for (unsigned j = threadIdx.x; j < whole.end; j += BLOCK_THREADS)
        ordering.to[segment.first + j] = shared.body[shared.held.item[side][j]];
}

void finish_segments(Ordering ordering)
{
    launch(finish_kernel, ordering.segments, BLOCK_THREADS, sizeof(Finishing), ordering);
}
