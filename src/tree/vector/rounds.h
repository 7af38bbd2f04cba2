/* Sources are sifted in rounds: first those that a sink inherits, and then the children of each round's
 * opened nodes. */
#pragma once

#include "tree/vector/sift.h"

/* Offsets that have been through a sink this much wider are too coarse, and are gathered again. */
#define COARSEST 8.0F

typedef struct {
    SourceList sources;
    float shift[3]; /* to the sink's centre */
    float gathered_at;
} Round;

static inline void append_nodes(NodeList *list, const uint32_t *id, size_t count)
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

ALWAYS_INLINE unsigned parents_among(const Nodes *source)
{
    return mask_bits(less_int((vint){0} + NODE_PRUNED, source->child));
}

/* A round is sorted so many vectors at a time, in several short loops. Those overlap their steps, where one
 * long chain of dependent instructions would wait. */
enum { SORTED_VECTORS = 32 };

ALWAYS_INLINE size_t vectors_to_sort(size_t left)
{
    return left < SORTED_VECTORS * LANES ? (left + LANES - 1) / LANES : SORTED_VECTORS;
}

/* The low orders spend the most on sifting, and get loops in which the order is a constant. */
#define AT_ORDER(order, function, ...)         \
    ((order) == 5   ? function(5, __VA_ARGS__) \
     : (order) == 4 ? function(4, __VA_ARGS__) \
                    : function(order, __VA_ARGS__))

ALWAYS_INLINE Acceptance acceptance_at(int order, const Method *method)
{
    Acceptance rule = acceptance_for(method);
    rule.order = order;
    return rule;
}
