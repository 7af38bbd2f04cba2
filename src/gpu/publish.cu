/* What the exchange of essential trees reads, in pinned memory that is laid out as the device's. All of it
 * would take as long to copy as a walk of all bodies, so the host gets the sinks and the upper levels of the
 * trees, and then those subtrees that other ranks turn out to need.
 *
 * A walk only reads these arrays, so the copies run beside it, in a stream of their own. */
#include "gpu/heap.cuh"
#include "gpu/replica.cuh"
#include "gpu/warp.cuh"

/* Lays arrays out one after another. Without a start it only measures them. */
struct Layout {
    char *start;
    size_t bytes;
};

template <class T> static T *place(Layout *layout, size_t count)
{
    T *array = layout->start ? (T *)(layout->start + layout->bytes) : NULL;
    layout->bytes += divide_up(count * sizeof(T), MEMORY_SLACK) * MEMORY_SLACK + MEMORY_SLACK;
    return array;
}

/* The first place of the level whose nodes the host gets as stubs. */
static uint32_t first_stub(const Group &group)
{
    return (uint32_t)divide_up(heap_capacity(group.span), gpu.tuning.stub_bodies);
}

static size_t lay_out(Replica *replica, char *start)
{
    Mirror *mirror = &replica->mirror;
    const size_t count = replica->columns.count;
    Layout layout = {start, 0};
    Forest *forest = &(mirror->forest = replica->heap->forest);
    forest->nodes = place<Node>(&layout, forest->node_count);
    forest->moments = place<float>(&layout, forest->node_count * mirror->stride);
    for (int k = 0; k < 3; k++)
        forest->position[k] = mirror->position[k] = place<double>(&layout, count);
    forest->mass = mirror->mass = place<double>(&layout, count);
    mirror->force_scale = place<Coarse>(&layout, count);
    mirror->sinks = place<uint32_t>(&layout, count);
    size_t stubs = 0;
    for (size_t g = 0; g < forest->root_count; g++)
        stubs += first_stub(replica->heap->groups[g]);
    mirror->subtrees = place<Subtree>(&layout, stubs);
    return layout.bytes;
}

struct Copying {
    Forest forest;
    const Coarse *force_scale;
    const uint32_t *sinks;
    size_t sink_count;
    Mirror to;
};

static Copying copying_of(const Replica *replica)
{
    return Copying{replica_forest(replica), replica->columns.force_scale, replica->sinks, replica->sink_count,
                   replica->mirror};
}

enum { SINKS_A_BLOCK = 32 * WARP };

/* Here and below, blocks are single warps, which fit in the places that the walk leaves free. */
static __global__ void __launch_bounds__(WARP) copy_sinks_kernel(Copying task)
{
    const size_t first = (size_t)blockIdx.x * SINKS_A_BLOCK,
                 end = min(first + SINKS_A_BLOCK, task.sink_count);
#pragma unroll 4
    for (size_t s = first + lane(); s < end; s += WARP) {
        const uint32_t i = task.to.sinks[s] = __ldg(task.sinks + s);
        task.to.force_scale[i] = __ldg(task.force_scale + i);
        for (int k = 0; k < 3; k++)
            task.to.position[k][i] = __ldg(task.forest.position[k] + i);
    }
}

template <class T> __device__ static void copy_span(T *to, const T *from, Span span)
{
#pragma unroll 4
    for (size_t i = span.first + lane(); i < span.end; i += WARP)
        to[i] = __ldg(from + i);
}

/* Of these nodes, which have so many bytes each. */
__device__ static void copy_rows(void *to, const void *from, Span nodes, size_t bytes)
{
    const size_t quads = bytes / sizeof(float4);
    copy_span((float4 *)to, (const float4 *)from, Span{nodes.first * quads, nodes.end * quads});
}

static __global__ void __launch_bounds__(WARP) copy_subtrees_kernel(Copying task)
{
    const Subtree tree = task.to.subtrees[blockIdx.x];
    for (size_t first = tree.place, width = 1; first < tree.places; first *= 2, width *= 2) {
        const Span nodes = {tree.before_root + first,
                            tree.before_root + min(first + width, (size_t)tree.places)};
        copy_rows(task.to.forest.nodes, task.forest.nodes, nodes, sizeof(Node));
        copy_rows(task.to.forest.moments, task.forest.moments, nodes, task.to.stride * sizeof(float));
    }
    const Node *top = &task.forest.nodes[tree.before_root + tree.place];
    const Span bodies = {top->first, (size_t)top->first + top->count};
    for (int k = 0; k < 3; k++)
        copy_span(task.to.position[k], task.forest.position[k], bodies);
    copy_span(task.to.mass, task.forest.mass, bodies);
}

template <class T> static void start_copy(const Replica *replica, T *to, const T *from, size_t count)
{
    if (count)
        CHECK(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDeviceToHost, replica->copy_stream));
}

static void copy_upper_levels(const Replica *replica, int rank)
{
    const KdHeap *heap = replica->heap;
    const Forest from = replica_forest(replica), &to = replica->mirror.forest;
    const size_t stride = replica->mirror.stride;
    for (size_t g = 0; g < to.root_count; g++) {
        const size_t root = heap->roots[g], count = 2 * (size_t)first_stub(heap->groups[g]) - 1;
        start_copy(replica, to.nodes + root, from.nodes + root, count);
        start_copy(replica, to.moments + root * stride, from.moments + root * stride, count * stride);
    }
    CHECK(cudaStreamSynchronize(replica->copy_stream));
    for (size_t g = 0; g < to.root_count; g++) {
        const uint32_t stubs = first_stub(heap->groups[g]), first = heap->roots[g] - 1 + stubs;
        for (uint32_t n = first; n < first + stubs; n++)
            prune_node(&to.nodes[n], n, (uint32_t)rank);
    }
}

static Sinks mirrored_sinks(Replica *replica)
{
    Sinks sinks = {};
    sinks.bodies = &replica->published;
    memcpy(sinks.bodies->position, replica->mirror.position, sizeof replica->mirror.position);
    sinks.count = replica->sink_count;
    sinks.index = replica->mirror.sinks;
    sinks.force_scale = replica->mirror.force_scale;
    for (size_t g = 0; g < replica->heap->group_count; g++) {
        const Group &group = replica->heap->groups[g];
        const Span all = {0, sinks.count}, span = {sinks_first_from(sinks.index, all, group.span.first),
                                                   sinks_first_from(sinks.index, all, group.span.end)};
        if (span_length(span))
            sinks.runs[sinks.run_count++] = SinkRun{span, group.span, group.softening};
    }
    return sinks;
}

void replica_publish(Replica *replica, const Method *method, int rank, Forest *forest, Sinks *sinks)
{
    replica->mirror.stride = moment_stride(method->order);
    lay_out(replica, (char *)reserve_pinned(&replica->pinned, lay_out(replica, NULL)));
    launch(copy_sinks_kernel, divide_up(replica->sink_count, SINKS_A_BLOCK), WARP, 0, copying_of(replica),
           replica->copy_stream);
    copy_upper_levels(replica, rank);
    *forest = replica->mirror.forest;
    *sinks = mirrored_sinks(replica);
}

static Subtree subtree_below(const KdHeap *heap, uint32_t node)
{
    size_t g = heap->forest.root_count - 1;
    while (heap->roots[g] > node)
        g--;
    const uint32_t before_root = heap->roots[g] - 1;
    return Subtree{before_root, node - before_root,
                   2 * (uint32_t)divide_up(span_length(heap->groups[g].span), LEAF_SIZE)};
}

void replica_publish_below(void *context, const uint32_t *stubs, size_t count)
{
    Replica *replica = (Replica *)context;
    const Mirror &mirror = replica->mirror;
    size_t listed = 0;
    for (const uint32_t *stub = stubs; stub < stubs + count; stub++)
        if (mirror.forest.nodes[*stub].child == NODE_PRUNED) {
            mirror.forest.nodes[*stub].child = NODE_LEAF; /* so that it is listed once */
            mirror.subtrees[listed++] = subtree_below(replica->heap, *stub);
        }
    launch(copy_subtrees_kernel, listed, WARP, 0, copying_of(replica), replica->copy_stream);
    CHECK(cudaStreamSynchronize(replica->copy_stream));
    gpu.published_subtrees += listed;
}
