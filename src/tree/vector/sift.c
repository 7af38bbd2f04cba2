#include "tree/vector/sift.h"

#include <math.h>

/* Offsets that have been through a sink this much wider are too coarse, and are gathered again. */
#define COARSEST 8.0F

/* Sources are sifted in rounds: the children of one round's opened nodes are the next. */
typedef struct {
    SourceList sources;
    float shift[3]; /* to the sink's centre */
    float gathered_at;
} Round;

static void append_nodes(NodeList *list, const uint32_t *id, size_t count)
{
    reserve_nodes(list, count);
    if (count)
        memcpy(list->id + list->count, id, count * sizeof *id);
    list->count += count;
}

ALWAYS_INLINE Round first_round(Sifter *sifter, const Sink *sink, const Undecided *undecided)
{
    Round round = {.sources = undecided->sources, .gathered_at = undecided->gathered_at};
    for (int k = 0; k < 3; k++)
        round.shift[k] = (float)(undecided->centre[k] - sink->centre[k]);
    sifter->queue.count = 0;
    append_nodes(&sifter->queue, undecided->pending.id, undecided->pending.count);
    if (round.gathered_at > COARSEST * sink->radius || !round.sources.count) {
        if (round.sources.count)
            append_nodes(&sifter->queue, source_ids(round.sources), round.sources.count);
        round = (Round){.gathered_at = sink->radius};
    }
    return round;
}

/* Empties the queue, which must have a node. */
ALWAYS_INLINE Round next_round(Sifter *sifter, const Sink *sink, NodeList *queue)
{
    reserve_sources(&sifter->gathered, queue->count);
    SourceList list = sifter->gathered;
    list.count = queue->count;
    queue->count = 0;
    const Node *nodes = sifter->forest->nodes;
    store(queue->id + list.count, splat(0));
    for (size_t n = 0; n < list.count; n += LANES) {
        const Nodes s = load_nodes(nodes, queue->id + n, sink);
        const Sources sources = {
            {s.x, s.y, s.z, s.radius, s.mass, s.softening, load(queue->id + n), s.spread, (vfloat)s.child}};
#pragma GCC unroll 16
        for (int c = 0; c < SOURCE_COLUMNS; c++)
            store(source_column(list, c) + n, sources.column[c]);
    }
    return (Round){.sources = list};
}

ALWAYS_INLINE Sources load_round(const Round *round, size_t first)
{
    Sources sources = load_sources(round->sources, first);
    for (int k = 0; k < 3; k++)
        sources.column[SOURCE_X + k] += round->shift[k];
    return sources;
}

ALWAYS_INLINE void push_children(NodeList *list, vint child, unsigned lanes)
{
    const vint first = compress(child, lanes);
    store(list->id + list->count, (vfloat)first);
    store(list->id + list->count + count_bits(lanes), (vfloat)(first + 1));
    list->count += 2 * count_bits(lanes);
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
ALWAYS_INLINE void prefetch_moments(const Sifter *sifter, SourceList list, size_t first)
{
    const size_t stride = moment_stride(sifter->method->order);
    const float *moments = sifter->forest->moments;
    for (size_t n = first; n < list.count; n++)
        __builtin_prefetch(moments + source_ids(list)[n] * stride);
}

typedef struct {
    NodeList queue, wide;
    SourceList m2l, kept;
} FarLists;

/* Sorts sources [head .. end) of a round, at most FAR_VECTORS vectors. Two short loops overlap their steps,
 * where one long chain of dependent instructions would wait. */
enum { FAR_VECTORS = 32 };
ALWAYS_INLINE void sort_far(Acceptance rule, const RangeSplit *split, const Sink *sink, const Round *round,
                            size_t head, size_t end, FarLists *lists)
{
    const size_t count = (end - head + LANES - 1) / LANES;
    const float wide_from =
        sink->span.end - sink->span.first > LEAF_SIZE ? P2L_RATIO * sink->radius : INFINITY;
    unsigned accepted[FAR_VECTORS];
    for (size_t v = 0; v < count; v++) {
        const Sources sources = load_round(round, head + v * LANES);
        const Nodes source = nodes_of(&sources);
        accepted[v] = mask_bits(accept_m2l(rule, &source, sink));
    }
    for (size_t v = 0; v < count; v++) {
        const Sources sources = load_round(round, head + v * LANES);
        const Nodes source = nodes_of(&sources);
        unsigned valid = first_bits(end - head - v * LANES);
        if (split)
            valid &= ~mask_bits(is_cut_off(split, norm2(source.x, source.y, source.z),
                                           source.radius + sink->radius, bits_mask(accepted[v])));
        const unsigned rest = valid & ~accepted[v];
        const unsigned parents = mask_bits(less_int((vint){0} + NODE_PRUNED, source.child));
        const unsigned opened = rest & parents & mask_bits(less(splat(sink->radius), source.radius));
        const unsigned wide = rest & ~parents & mask_bits(less(splat(wide_from), source.radius));
        push_children(&lists->queue, source.child, opened);
        push_sources(&lists->m2l, SERIES_COLUMNS, &sources, valid & accepted[v]);
        push_sources(&lists->kept, SOURCE_COLUMNS, &sources, rest & ~opened & ~wide);
        push_nodes(&lists->wide, (vint)sources.column[SOURCE_ID], wide);
    }
}

void FOR_ISA(sift_far)(Sifter *sifter, const Sink *sink_in, const Undecided *undecided, Undecided *kept)
{
    /* Copies, since every vector store would otherwise force the compiler to reload them. */
    const Sink sink = *sink_in;
    const Acceptance rule = acceptance_for(sifter->method);
    const RangeSplit *split = split_of(sifter->method);
    Round round = first_round(sifter, &sink, undecided);
    kept->gathered_at = round.gathered_at;
    memcpy(kept->centre, sink.centre, sizeof kept->centre);
    FarLists lists = {sifter->queue, sifter->wide_leaves, sifter->m2l, kept->sources};
    lists.m2l.count = lists.kept.count = lists.wide.count = sifter->points.count = 0;
    for (;; round = next_round(sifter, &sink, &lists.queue)) {
        const size_t fetched = lists.m2l.count, count = round.sources.count;
        reserve_nodes(&lists.queue, 2 * count + LANES);
        reserve_nodes(&lists.wide, count);
        reserve_sources(&lists.m2l, count);
        reserve_sources(&lists.kept, count);
        for (size_t head = 0; head < count; head += FAR_VECTORS * LANES)
            sort_far(rule, split, &sink, &round, head,
                     count - head < FAR_VECTORS * LANES ? count : head + FAR_VECTORS * LANES, &lists);
        prefetch_moments(sifter, lists.m2l, fetched);
        if (!lists.queue.count)
            break;
    }
    pad_sources(lists.m2l);
    kept->sources = lists.kept;
    kept->pending.count = 0;
    for (size_t w = 0; w < lists.wide.count; w++) {
        const uint32_t *leaf = &lists.wide.id[w];
        if (sifter->forest->nodes[*leaf].child != NODE_LEAF || !try_p2l(sifter, rule, sink_in, *leaf))
            append_nodes(&kept->pending, leaf, 1);
    }
    sifter->queue = lists.queue;
    sifter->m2l = lists.m2l;
    sifter->wide_leaves = lists.wide;
}

/* A leaf in a halo's outskirts is so stretched that its sphere says little. */
ALWAYS_INLINE vfloat nearest_distance2(const Nodes *source, const SinkLeaf *leaf)
{
    vfloat nearest = splat(INFINITY);
    for (size_t first = 0; first < leaf->count; first += 4)
#pragma GCC unroll 4
        for (size_t i = first; i < first + 4; i++)
            nearest = minimum(nearest,
                              norm2(source->x - leaf->x[i], source->y - leaf->y[i], source->z - leaf->z[i]));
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

/* Whether offsets through a sink of this radius misplace a node too much for M2P. Softening hides that,
 * unless the node is so heavy that its pull grows steeply from its centre. */
ALWAYS_INLINE vmask is_blurred(Acceptance rule, const Nodes *source, vfloat nearest2, float radius,
                               float blur, float limit)
{
    const vfloat u = inverse_distance(rule, nearest2, source->softening);
    return less(nearest2, splat(blur * blur)) &
           (~less(u * blur, splat(1)) | less(splat(limit), 0x1p-23F * radius * u * source->mass * u * u));
}

bool FOR_ISA(sift_near)(Sifter *sifter, const Sink *sink_in, const SinkLeaf *leaf, const Undecided *undecided,
                        size_t budget)
{
    const Sink sink = *sink_in;
    const Acceptance rule = acceptance_for(sifter->method);
    const RangeSplit *split = split_of(sifter->method);
    Round round = first_round(sifter, &sink, undecided);
    const float gathered_at = round.gathered_at, blur = blur_of(gathered_at, sifter->method);
    NodeList queue = sifter->queue, distant = sifter->distant_p2p, close = sifter->close_p2p;
    SourceList *m2p = sifter->m2p;
    for (Tier tier = 0; tier < TIER_COUNT; tier++)
        m2p[tier].count = 0;
    distant.count = close.count = 0;
    const Kernel kernel = sifter->method->kernel;
    unsigned blurred = 0;
    vfloat pair_reach = {0};
    size_t seen = 0;
    for (;; round = next_round(sifter, &sink, &queue)) {
        const size_t count = round.sources.count;
        reserve_nodes(&queue, 2 * count + LANES);
        for (Tier tier = 0; tier < TIER_COUNT; tier++)
            reserve_sources(&m2p[tier], count);
        reserve_nodes(&distant, count);
        reserve_nodes(&close, count);
        for (size_t head = 0; head < count; head += LANES) {
            const Sources sources = load_round(&round, head);
            const Nodes source = nodes_of(&sources);
            const vint id = (vint)sources.column[SOURCE_ID];
            unsigned valid = first_bits(count - head);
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
            if (mask_bits(less(nearest2, splat(blur * blur))) & valid & whole)
                blurred |= valid & whole &
                           mask_bits(is_blurred(rule, &source, nearest2, gathered_at, blur, sink.limit));
            const unsigned quadrupole =
                rule.order > 4 ? mask_bits(accept_quadrupole(rule, &source, nearest2, splat(sink.limit))) : 0;
            push_sources(&m2p[TIER_QUADRUPOLE], SERIES_COLUMNS, &sources, valid & whole & quadrupole);
            push_sources(&m2p[TIER_FULL], SERIES_COLUMNS, &sources, valid & whole & ~quadrupole);
            push_nodes(&distant, id, valid & ~whole & ~parents & clear);
            push_nodes(&close, id, valid & ~whole & ~parents & ~clear);
            push_children(&queue, source.child, valid & ~whole & parents);
        }
        seen += count;
        if (!queue.count || seen + queue.count > budget)
            break;
    }
    for (Tier tier = 0; tier < TIER_COUNT; tier++)
        pad_sources(m2p[tier]);
    sifter->queue = queue;
    sifter->distant_p2p = distant;
    sifter->close_p2p = close;
    sifter->pair_reach = greatest_lane(pair_reach) + sink.radius;
    return seen + queue.count <= budget && !blurred;
}
