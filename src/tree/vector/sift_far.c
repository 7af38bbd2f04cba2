/* What a sink takes into its expansion. */
#include <math.h>

#include "tree/vector/rounds.h"

/* The last sink to have an expansion opens narrower sources too, since its leaves would take them dearly. */
#define LAST_OPENING 0.7F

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

ALWAYS_INLINE void sort_far(Acceptance rule, const RangeSplit *split, const Sink *sink, const Round *round,
                            size_t head, FarLists *lists)
{
    const size_t left = round->sources.count - head, count = vectors_to_sort(left);
    const size_t bodies = sink->span.end - sink->span.first;
    const float open_from = (bodies > 2 * LEAF_SIZE ? 1 : LAST_OPENING) * sink->radius;
    const float wide_from = bodies > LEAF_SIZE ? P2L_RATIO * sink->radius : INFINITY;
    unsigned accepted[SORTED_VECTORS];
    for (size_t v = 0; v < count; v++) {
        const Sources sources = load_round(round, head + v * LANES);
        const Nodes source = nodes_of(&sources);
        accepted[v] = mask_bits(accept_m2l(rule, &source, sink));
    }
    for (size_t v = 0; v < count; v++) {
        const Sources sources = load_round(round, head + v * LANES);
        const Nodes source = nodes_of(&sources);
        unsigned valid = first_bits(left - v * LANES);
        if (split)
            valid &= ~mask_bits(is_cut_off(split, norm2(source.x, source.y, source.z),
                                           source.radius + sink->radius, bits_mask(accepted[v])));
        const unsigned rest = valid & ~accepted[v];
        const unsigned parents = parents_among(&source);
        const unsigned opened = rest & parents & mask_bits(less(splat(open_from), source.radius));
        const unsigned wide = rest & ~parents & mask_bits(less(splat(wide_from), source.radius));
        push_children(&lists->queue, source.child, opened);
        push_sources(&lists->m2l, SERIES_COLUMNS, &sources, valid & accepted[v]);
        push_sources(&lists->kept, SOURCE_COLUMNS, &sources, rest & ~opened & ~wide);
        if (wide)
            push_nodes(&lists->wide, (vint)sources.column[SOURCE_ID], wide);
    }
}

ALWAYS_INLINE void sift(int order, Sifter *sifter, const Sink *sink_in, const Undecided *undecided,
                        Undecided *kept)
{
    /* Copies, since every vector store would otherwise force the compiler to reload them. */
    const Sink sink = *sink_in;
    const Acceptance rule = acceptance_at(order, sifter->method);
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
        for (size_t head = 0; head < count; head += SORTED_VECTORS * LANES)
            sort_far(rule, split, &sink, &round, head, &lists);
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

void FOR_ISA(sift_far)(Sifter *sifter, const Sink *sink, const Undecided *undecided, Undecided *kept)
{
    AT_ORDER(sifter->method->order, sift, sifter, sink, undecided, kept);
}
