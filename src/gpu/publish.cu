/* What the exchange of essential trees reads, copied to pinned memory by a stream of its own.
 * A walk only reads these arrays, so it may run meanwhile. */
#include "gpu/replica.cuh"

/* Lays arrays out one after another. Without a start it only measures them. */
struct Layout {
    char *start;
    size_t bytes;
    cudaStream_t stream;
};

template <class T> static T *place(Layout *layout, const T *on_device, size_t count)
{
    T *copy = layout->start ? (T *)(layout->start + layout->bytes) : NULL;
    layout->bytes += divide_up(count * sizeof(T), MEMORY_SLACK) * MEMORY_SLACK + MEMORY_SLACK;
    if (copy && count)
        CHECK(cudaMemcpyAsync(copy, on_device, count * sizeof(T), cudaMemcpyDeviceToHost, layout->stream));
    return copy;
}

static void lay_out(Replica *replica, const Method *method, Layout *layout, Forest *forest, Sinks *sinks)
{
    const Columns &bodies = replica->columns;
    *forest = replica_forest(replica);
    forest->nodes = place(layout, forest->nodes, forest->node_count);
    forest->moments = place(layout, forest->moments, forest->node_count * moment_stride(method->order));
    forest->roots = replica->heap->roots;
    for (int k = 0; k < 3; k++)
        forest->position[k] = replica->published.position[k] =
            place(layout, bodies.position[k], bodies.count);
    forest->mass = place(layout, bodies.mass, bodies.count);
    *sinks = Sinks{};
    sinks->bodies = &replica->published;
    sinks->count = replica->sink_count;
    sinks->index = place(layout, replica->sinks, sinks->count);
    sinks->force_scale = place(layout, bodies.force_scale, bodies.count);
}

void replica_publish(Replica *replica, const Method *method, Forest *forest, Sinks *sinks)
{
    Layout layout = {NULL, 0, replica->copy_stream};
    lay_out(replica, method, &layout, forest, sinks);
    layout = Layout{(char *)reserve_pinned(&replica->pinned, layout.bytes), 0, replica->copy_stream};
    lay_out(replica, method, &layout, forest, sinks);
    CHECK(cudaStreamSynchronize(replica->copy_stream));
    for (size_t g = 0; g < replica->heap->group_count; g++) {
        const Group &group = replica->heap->groups[g];
        const Span all = {0, sinks->count}, span = {sinks_first_from(sinks->index, all, group.span.first),
                                                    sinks_first_from(sinks->index, all, group.span.end)};
        if (span_length(span))
            sinks->runs[sinks->run_count++] = SinkRun{span, group.span, group.softening};
    }
}
