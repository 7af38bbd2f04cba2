#include "tree/vector/sift.h"

#include <math.h>

#include "core/memory.h"

static inline void make_room(NodeList *list, size_t more)
{
    if (list->count + more + LANES > list->capacity) {
        size_t capacity = list->capacity; /* a list whose address escaped could not stay in registers */
        list->id = memory_reserve(list->id, &capacity, list->count + more + LANES, sizeof *list->id);
        list->capacity = capacity;
    }
}

ALWAYS_INLINE void push(NodeList *list, vint id, unsigned lanes)
{
    store(list->id + list->count, (vfloat)compress(id, lanes));
    list->count += count_bits(lanes);
}

ALWAYS_INLINE void push_children(NodeList *list, vint child, unsigned lanes)
{
    const vint first = compress(child, lanes);
    store(list->id + list->count, (vfloat)first);
    store(list->id + list->count + count_bits(lanes), (vfloat)(first + 1));
    list->count += 2 * count_bits(lanes);
}

static inline void pad(const NodeList *list)
{
    if (list->count)
        store(list->id + list->count, (vfloat)((vint){0} + (int32_t)list->id[list->count - 1]));
}

/* The queue is worked through in rounds: the children of one round's opened nodes are the next.
 * Returns the end of the round that starts at `head`, with room in the queue for its children. */
static inline size_t start_round(NodeList *queue, size_t head)
{
    make_room(queue, 2 * (queue->count - head) + 2 * LANES);
    pad(queue);
    return queue->count;
}

static NodeList start_queue(Sifter *sifter, const NodeList *undecided)
{
    sifter->queue.count = 0;
    make_room(&sifter->queue, undecided->count);
    if (undecided->count)
        memcpy(sifter->queue.id, undecided->id, undecided->count * sizeof(uint32_t));
    sifter->queue.count = undecided->count;
    return sifter->queue;
}

static bool try_p2l(Sifter *sifter, Acceptance rule, const Sink *sink, uint32_t leaf)
{
    PointList *list = &sifter->points;
    list->points = memory_reserve(list->points, &list->capacity, list->count + LEAF_VECTORS, sizeof(Points));
    Points *points = list->points + list->count;
    const size_t count =
        load_leaf(sifter->forest, sifter->method, &sifter->forest->nodes[leaf], sink, points);
    unsigned accepted = first_bits(LANES);
    for (size_t v = 0; v < count; v++)
        accepted &= mask_bits(accept_p2l(rule, &points[v], sink));
    list->count += accepted == first_bits(LANES) ? count : 0;
    return accepted == first_bits(LANES);
}

/* They are seldom in the cache, and arrive while the sifting goes on. */
ALWAYS_INLINE void prefetch_moments(const Sifter *sifter, const NodeList *list, size_t first)
{
    const size_t stride = moment_stride(sifter->method->order);
    const float *moments = sifter->forest->moments;
    for (size_t n = first; n < list->count; n++)
        __builtin_prefetch(moments + list->id[n] * stride);
}

typedef struct {
    NodeList queue, m2l, kept, wide;
} FarLists;

/* Sorts queue.id[head .. end), at most FAR_VECTORS vectors. Three short loops overlap their steps, where one
 * long chain of dependent instructions would wait. */
enum { FAR_VECTORS = 16 };
ALWAYS_INLINE void sort_far(const Node *nodes, Acceptance rule, const RangeSplit *split, const Sink *sink,
                            size_t head, size_t end, FarLists *lists)
{
    const size_t count = (end - head + LANES - 1) / LANES;
    const uint32_t *ids = lists->queue.id + head;
    Nodes sources[FAR_VECTORS];
    unsigned accepted[FAR_VECTORS];
    for (size_t v = 0; v < count; v++)
        sources[v] = load_nodes(nodes, ids + v * LANES, sink);
    for (size_t v = 0; v < count; v++)
        accepted[v] = mask_bits(accept_m2l(rule, &sources[v], sink));
    const float wide_from =
        sink->span.end - sink->span.first > LEAF_SIZE ? P2L_RATIO * sink->radius : INFINITY;
    for (size_t v = 0; v < count; v++) {
        const Nodes *source = &sources[v];
        const vint id = (vint)load(ids + v * LANES);
        unsigned valid = first_bits(end - head - v * LANES);
        if (split)
            valid &= ~mask_bits(is_cut_off(split, norm2(source->x, source->y, source->z),
                                           source->radius + sink->radius, bits_mask(accepted[v])));
        const unsigned rest = valid & ~accepted[v];
        const unsigned parents = mask_bits(less_int((vint){0} + NODE_PRUNED, source->child));
        const unsigned opened = rest & parents & mask_bits(less(splat(sink->radius), source->radius));
        const unsigned wide = rest & ~parents & mask_bits(less(splat(wide_from), source->radius));
        push(&lists->m2l, id, valid & accepted[v]);
        push(&lists->kept, id, rest & ~opened & ~wide);
        push(&lists->wide, id, wide);
        push_children(&lists->queue, source->child, opened);
    }
}

void FOR_ISA(sift_far)(Sifter *sifter, const Sink *sink_in, const NodeList *undecided, NodeList *kept)
{
    /* Copies, since every vector store would otherwise force the compiler to reload them. */
    const Sink sink = *sink_in;
    const Acceptance rule = acceptance_for(sifter->method);
    const RangeSplit *split = split_of(sifter->method);
    const Node *nodes = sifter->forest->nodes;
    FarLists lists = {start_queue(sifter, undecided), sifter->m2l, *kept, sifter->wide_leaves};
    lists.m2l.count = lists.kept.count = lists.wide.count = sifter->points.count = 0;
    for (size_t head = 0, end; head < lists.queue.count; head = end) {
        const size_t fetched = lists.m2l.count;
        end = start_round(&lists.queue, head);
        make_room(&lists.m2l, end - head);
        make_room(&lists.kept, end - head + lists.wide.count);
        make_room(&lists.wide, end - head);
        for (; head < end; head += FAR_VECTORS * LANES)
            sort_far(nodes, rule, split, &sink, head,
                     end - head < FAR_VECTORS * LANES ? end : head + FAR_VECTORS * LANES, &lists);
        prefetch_moments(sifter, &lists.m2l, fetched);
    }
    for (size_t w = 0; w < lists.wide.count; w++) {
        const uint32_t leaf = lists.wide.id[w];
        lists.kept.id[lists.kept.count] = leaf;
        lists.kept.count += nodes[leaf].child != NODE_LEAF || !try_p2l(sifter, rule, sink_in, leaf);
    }
    pad(&lists.m2l);
    sifter->queue = lists.queue;
    sifter->m2l = lists.m2l;
    sifter->wide_leaves = lists.wide;
    *kept = lists.kept;
}

/* A leaf in a halo's outskirts is so stretched that its sphere says little. */
ALWAYS_INLINE vfloat nearest_distance2(const Nodes *source, const SinkLeaf *leaf)
{
    vfloat nearest = splat(INFINITY);
    for (size_t i = 0; i < leaf->count; i++)
        nearest =
            minimum(nearest, norm2(source->x - leaf->x[i], source->y - leaf->y[i], source->z - leaf->z[i]));
    return nearest;
}

/* Whether add_distant_pairs may take these leaves. Plummer's law holds at any distance, so that it fails only
 * where softening does not hide the blur, or where a body's pull on itself would swamp its potential. */
ALWAYS_INLINE vmask has_plain_pairs(Kernel kernel, const Nodes *source, vfloat nearest2, const Sink *sink)
{
    const vfloat softening = source->softening, blur = splat(sink->blur);
    const vfloat reach = 1.0001F * source->radius +
                         (kernel == KERNEL_SPLINE ? maximum((float)SPLINE_REACH * softening, blur) : blur);
    const vmask apart = less(reach * reach, nearest2);
    if (kernel == KERNEL_SPLINE)
        return apart;
    return apart | (less(blur, softening) & is_mild_within(source, splat(sink->limit)));
}

bool FOR_ISA(sift_near)(Sifter *sifter, const Sink *sink_in, const SinkLeaf *leaf, const NodeList *undecided,
                        size_t budget)
{
    const Sink sink = *sink_in;
    const Acceptance rule = acceptance_for(sifter->method);
    const RangeSplit *split = split_of(sifter->method);
    const Node *nodes = sifter->forest->nodes;
    NodeList queue = start_queue(sifter, undecided), m2p = sifter->m2p, distant = sifter->distant_p2p,
             close = sifter->close_p2p;
    m2p.count = distant.count = close.count = 0;
    const Kernel kernel = sifter->method->kernel;
    unsigned blurred = 0;
    vfloat pair_reach = {0};
    for (size_t head = 0, end; head < queue.count && queue.count <= budget; head = end) {
        end = start_round(&queue, head);
        make_room(&m2p, end - head);
        make_room(&distant, end - head);
        make_room(&close, end - head);
        for (; head < end; head += LANES) {
            const vint id = (vint)load(queue.id + head);
            const Nodes source = load_nodes(nodes, queue.id + head, &sink);
            unsigned valid = first_bits(end - head);
            const unsigned parents = mask_bits(less_int((vint){0} + NODE_PRUNED, source.child));
            const unsigned pruned = mask_bits(less_int((vint){0} + NODE_LEAF, source.child)) & ~parents;
            const vfloat nearest2 = nearest_distance2(&source, leaf);
            const unsigned whole = pruned | mask_bits(accept_m2p(rule, &source, nearest2, splat(sink.limit)));
            const unsigned clear = mask_bits(has_plain_pairs(kernel, &source, nearest2, &sink));
            if (split) {
                valid &= ~mask_bits(is_cut_off(split, nearest2, source.radius, bits_mask(whole)));
                const vfloat reach = square_root(norm2(source.x, source.y, source.z)) + source.radius;
                pair_reach = maximum(pair_reach, where(bits_mask(valid & ~whole & ~parents), reach));
            }
            blurred |= valid & whole &
                       mask_bits(less(softened_distance2(kernel, nearest2, source.softening),
                                      splat(sink.blur * sink.blur)));
            push(&m2p, id, valid & whole);
            push(&distant, id, valid & ~whole & ~parents & clear);
            push(&close, id, valid & ~whole & ~parents & ~clear);
            push_children(&queue, source.child, valid & ~whole & parents);
        }
    }
    pad(&m2p);
    sifter->queue = queue;
    sifter->m2p = m2p;
    sifter->distant_p2p = distant;
    sifter->close_p2p = close;
    sifter->pair_reach = greatest_lane(pair_reach) + sink.radius;
    return queue.count <= budget && !blurred;
}
