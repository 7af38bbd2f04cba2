/* Selecting the active bodies, and dividing them into batches where the heap divides. */
#include "gpu/heap.cuh"
#include "gpu/replica.cuh"
#include "gpu/warp.cuh"

/* A warp looks at this many bodies. */
enum { STRETCH = 16 * WARP };

/* Each batch starts from the roots, which a smaller one would not repay. */
enum { SMALLEST_BATCH = 128 };

struct Selection {
    const uint8_t *level;
    size_t count;
    int lowest;
    unsigned long long *before; /* by stretch */
    uint32_t *sinks;            /* NULL while they are only counted */
};

static __global__ void __launch_bounds__(BLOCK_THREADS) select_kernel(Selection task)
{
    const size_t stretch = thread_number() / WARP;
    unsigned count = task.sinks ? (unsigned)task.before[stretch] : 0;
    for (size_t i = stretch * STRETCH + lane(); i < (stretch + 1) * STRETCH; i += WARP) {
        const bool active = i < task.count && task.level[i] >= task.lowest;
        if (task.sinks)
            warp_append(task.sinks, &count, (uint32_t)i, active);
        else
            count += active;
    }
    if (task.sinks)
        return;
    count = warp_sum(count);
    if (lane() == 0)
        task.before[stretch] = count;
}

size_t replica_select(Replica *replica, int level)
{
    const size_t count = replica->columns.count;
    replica->sinks = (uint32_t *)replica->spare.data;
    if (level == 0) {
        count_up(replica->sinks, count);
        return replica->sink_count = count;
    }
    /* The last stretch is empty, so the sum before it is the total. */
    const size_t blocks = divide_up(divide_up(count, STRETCH) + 1, BLOCK_THREADS / WARP);
    const size_t stretches = blocks * (BLOCK_THREADS / WARP);
    Selection task = {replica->columns.level, count, level,
                      reserve<unsigned long long>(&replica->rows, stretches), NULL};
    launch(select_kernel, blocks, BLOCK_THREADS, 0, task);
    exclusive_sums(&replica->scan, task.before, stretches);
    task.sinks = replica->sinks;
    launch(select_kernel, blocks, BLOCK_THREADS, 0, task);
    return replica->sink_count = downloaded(task.before + stretches - 1);
}

struct Batching {
    Group group;
    const uint32_t *sinks;
    size_t sink_count, most, places;
    SinkRun *batches;
    Tally *tally;
};

__device__ static Span sinks_within(const Batching &task, Span node)
{
    const size_t first = sinks_first_from(task.sinks, Span{0, task.sink_count}, node.first);
    const Span rest = {first, min(first + span_length(node), task.sink_count)};
    return Span{first, sinks_first_from(task.sinks, rest, node.end)};
}

/* A node is a batch if it is the first on its way down to have few enough sinks. The order in which they are
 * listed varies, and changes no result. */
static __global__ void batch_kernel(Batching task)
{
    const uint32_t place = (uint32_t)thread_number();
    if (place == 0 || place >= task.places)
        return;
    const Span node = heap_span(task.group.span, place), span = sinks_within(task, node);
    if (span_length(span) == 0 || span_length(span) > task.most)
        return;
    if (place == 1 || span_length(sinks_within(task, heap_span(task.group.span, place / 2))) > task.most)
        task.batches[atomicAdd(&task.tally->batches, 1U)] = SinkRun{span, node, task.group.softening};
}

/* On the level where no node has more than `most` bodies. */
static size_t nodes_of_size(Span run, size_t most) { return divide_up(heap_capacity(run), most); }

SinkRun *replica_batch_sinks(Replica *replica, Tally *tally)
{
    const KdHeap *heap = replica->heap;
    size_t most = SMALLEST_BATCH, bound = 0;
    while (most < gpu.tuning.largest_batch && 2 * most * gpu.tuning.batches <= replica->sink_count)
        most *= 2;
    for (size_t g = 0; g < heap->group_count; g++)
        bound += nodes_of_size(heap->groups[g].span, most);
    bound = bound < replica->sink_count ? bound : replica->sink_count;
    SinkRun *batches = reserve<SinkRun>(&replica->batches, bound);
    for (size_t g = 0; g < heap->group_count; g++) {
        const size_t places = 2 * nodes_of_size(heap->groups[g].span, most);
        launch(batch_kernel, divide_up(places, BLOCK_THREADS), BLOCK_THREADS, 0,
               Batching{heap->groups[g], replica->sinks, replica->sink_count, most, places, batches, tally});
    }
    return batches;
}
