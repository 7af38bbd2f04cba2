#include "tree/vector/sift.h"

#include <math.h>

#include "core/memory.h"

/* A source this much wider than the sink is opened or, if it is a leaf, tried body by body. */
#define OPEN_RATIO TUNE[7]
#define P2L_RATIO TUNE[8]

static inline void make_room(NodeList *list, size_t more)
{
    if (list->count + more + LANES > list->capacity)
        list->id = memory_reserve(list->id, &list->capacity, list->count + more + LANES, sizeof *list->id);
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
    memcpy(sifter->queue.id, undecided->id, undecided->count * sizeof(uint32_t));
    sifter->queue.count = undecided->count;
    return sifter->queue;
}

static bool try_p2l(Sifter *sifter, Acceptance rule, const Sink *sink, uint32_t leaf)
{
    PointList *list = &sifter->points;
    list->points = memory_reserve(list->points, &list->capacity, list->count + LEAF_VECTORS, sizeof(Points));
    Points *points = list->points + list->count;
    const size_t count = load_leaf(sifter->forest, sifter->method, &sifter->forest->nodes[leaf], sink, points);
    unsigned accepted = first_bits(LANES);
    for (size_t v = 0; v < count; v++)
        accepted &= mask_bits(accept_p2l(rule, &points[v], sink));
    list->count += accepted == first_bits(LANES) ? count : 0;
    return accepted == first_bits(LANES);
}

void FOR_ISA(sift_far)(Sifter *sifter, const Sink *sink_in, const NodeList *undecided, NodeList *kept_out)
{
    /* Copies, since every vector store would otherwise force the compiler to reload them. */
    const Sink sink = *sink_in;
    const Acceptance rule = acceptance_for(sifter->method);
    const Node *nodes = sifter->forest->nodes;
    NodeList queue = start_queue(sifter, undecided), m2l = sifter->m2l, kept = *kept_out, wide = sifter->wide_leaves;
    const float p2l_from = sink.span.end - sink.span.first > LEAF_SIZE ? P2L_RATIO * sink.radius : INFINITY;
    m2l.count = kept.count = wide.count = sifter->points.count = 0;
    for (size_t head = 0, end; head < queue.count; head = end) {
        end = start_round(&queue, head);
        make_room(&m2l, end - head);
        make_room(&kept, end - head + wide.count);
        make_room(&wide, end - head);
        while (head < end) {
            enum { B = 16 };
            Nodes sources[B];
            struct { unsigned far, open, wide; } verdict[B];
            const size_t count = end - head < B * LANES ? (end - head + LANES - 1) / LANES : B;
            for (size_t v = 0; v < count; v++) {
                const Nodes s = load_nodes(nodes, queue.id + head + v * LANES, &sink);
                sources[v].x = norm2(s.x, s.y, s.z); sources[v].radius = s.radius; sources[v].spread = s.spread; sources[v].mass = s.mass; sources[v].softening = s.softening; sources[v].child = s.child;
            }
            for (size_t v = 0; v < count; v++) {
                const Nodes *source = &sources[v];
                const vmask far = accept_m2l(rule, source, source->x, &sink), parents = less_int((vint){0} + NODE_PRUNED, source->child);
                verdict[v].far = mask_bits(far);
                verdict[v].open = mask_bits(~far & parents & less(splat(OPEN_RATIO * sink.radius), source->radius));
                verdict[v].wide = mask_bits(~far & ~parents & less(splat(p2l_from), source->radius));
            }
            for (size_t v = 0; v < count; v++, head += LANES) {
                const vint id = (vint)load(queue.id + head);
                const unsigned valid = first_bits(end - head);
                push(&m2l, id, valid & verdict[v].far);
                push(&kept, id, valid & ~(verdict[v].far | verdict[v].open | verdict[v].wide));
                push(&wide, id, valid & verdict[v].wide);
                push_children(&queue, sources[v].child, valid & verdict[v].open);
            }
        }
    }
    for (size_t w = 0; w < wide.count; w++) {
        const uint32_t leaf = wide.id[w];
        kept.id[kept.count] = leaf;
        kept.count += nodes[leaf].child != NODE_LEAF || !try_p2l(sifter, rule, sink_in, leaf);
    }
    sifter->wide_leaves = wide;
    pad(&m2l);
    sifter->queue = queue;
    sifter->m2l = m2l;
    *kept_out = kept;
}

/* A leaf in a halo's outskirts is so stretched that its sphere says little. */
ALWAYS_INLINE vfloat nearest_distance2(const Nodes *source, const SinkLeaf *leaf)
{
    vfloat nearest = splat(INFINITY);
    for (size_t i = 0; i < leaf->count; i++)
        nearest = minimum(nearest, norm2(source->x - leaf->x[i], source->y - leaf->y[i], source->z - leaf->z[i]));
    return nearest;
}

bool FOR_ISA(sift_near)(Sifter *sifter, const Sink *sink_in, const SinkLeaf *leaf, const NodeList *undecided,
                        size_t budget)
{
    const Sink sink = *sink_in;
    const Acceptance rule = acceptance_for(sifter->method);
    const Node *nodes = sifter->forest->nodes;
    NodeList queue = start_queue(sifter, undecided), m2p = sifter->m2p, distant = sifter->distant_p2p, close = sifter->close_p2p;
    m2p.count = distant.count = close.count = 0;
    unsigned blurred = 0;
    for (size_t head = 0, end; head < queue.count && queue.count <= budget; head = end) {
        end = start_round(&queue, head);
        make_room(&m2p, end - head);
        make_room(&distant, end - head);
        make_room(&close, end - head);
        for (; head < end; head += LANES) {
            const vint id = (vint)load(queue.id + head);
            const Nodes source = load_nodes(nodes, queue.id + head, &sink);
            const unsigned valid = first_bits(end - head);
            const unsigned parents = mask_bits(less_int((vint){0} + NODE_PRUNED, source.child));
            const unsigned pruned = mask_bits(less_int((vint){0} + NODE_LEAF, source.child)) & ~parents;
            const vfloat nearest2 = nearest_distance2(&source, leaf);
            const unsigned whole = pruned | mask_bits(accept_m2p(rule, &source, nearest2, splat(sink.limit)));
            const vfloat reach = source.radius * 1.0001F + (rule.kernel == KERNEL_SPLINE ? special_distance(KERNEL_SPLINE, source.softening, &sink) : splat(sink.blur));
            const unsigned clear = mask_bits(less(reach * reach, nearest2));
            blurred |= valid & whole & mask_bits(less(softened_distance2(rule.kernel, nearest2, source.softening), splat(sink.blur * sink.blur)));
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
    return queue.count <= budget && !blurred;
}
