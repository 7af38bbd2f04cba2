/* How a leaf takes the rest. */
#include <math.h>

#include "tree/vector/rounds.h"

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
    return apart |
           (less(blur, softening) & is_mild_within(source->mass, source->softening, splat(sink->limit)));
}

typedef struct {
    NodeList queue, distant, close;
    SourceList m2p[TIER_COUNT];
    unsigned reached[TIER_COUNT], blurred;
    vfloat pair_reach;
} NearLists;

/* Of one vector of sources, as bits. Those that are not taken whole are opened, or else taken as pairs. */
typedef struct {
    unsigned whole, quadrupole, reached, plain, cut_off;
} Verdict;

ALWAYS_INLINE Verdict judge(const Method *method, Acceptance rule, const Sink *sink, float gathered_at,
                            const Nodes *source, vfloat nearest2, unsigned valid, NearLists *lists)
{
    const vfloat limit = splat(sink->limit);
    const unsigned parents = parents_among(source);
    const unsigned pruned = mask_bits(less_int((vint){0} + NODE_LEAF, source->child)) & ~parents;
    Verdict verdict = {.whole = pruned | mask_bits(accept_m2p(rule, source, nearest2, limit)),
                       .quadrupole = rule.order == ORDER_OF_TWO_TIERS
                                         ? mask_bits(accept_quadrupole(rule, source, nearest2, limit))
                                         : 0,
                       .reached = mask_bits(within_spline(nearest2, source->softening)),
                       .plain = mask_bits(has_plain_pairs(method->kernel, source, nearest2, sink))};
    if (split_of(method)) {
        verdict.cut_off =
            mask_bits(is_cut_off(&method->split, nearest2, source->radius, bits_mask(verdict.whole)));
        const vfloat reach = square_root(norm2(source->x, source->y, source->z)) + source->radius;
        const unsigned paired = valid & ~(verdict.cut_off | verdict.whole | parents);
        lists->pair_reach = maximum(lists->pair_reach, where(bits_mask(paired), reach));
    }
    const float blur = larger(blur_of(gathered_at, method), sink->blur);
    const unsigned suspect = mask_bits(less(nearest2, splat(blur * blur))) & valid & verdict.whole;
    if (suspect)
        lists->blurred |= suspect & mask_bits(is_blurred(rule, source, nearest2, gathered_at, blur, limit));
    return verdict;
}

ALWAYS_INLINE void file_sources(const Sources *sources, Verdict verdict, unsigned valid, NearLists *lists)
{
    const Nodes source = nodes_of(sources);
    const vint id = (vint)sources->column[SOURCE_ID];
    valid &= ~verdict.cut_off;
    for (Tier tier = 0; tier < TIER_COUNT; tier++) {
        const unsigned taken =
            valid & verdict.whole & (tier == TIER_QUADRUPOLE ? verdict.quadrupole : ~verdict.quadrupole);
        push_sources(&lists->m2p[tier], SERIES_COLUMNS, sources, taken);
        lists->reached[tier] |= taken & verdict.reached;
    }
    const unsigned rest = valid & ~verdict.whole, parents = parents_among(&source);
    push_nodes(&lists->distant, id, rest & ~parents & verdict.plain);
    push_nodes(&lists->close, id, rest & ~parents & ~verdict.plain);
    push_children(&lists->queue, source.child, rest & parents);
}

ALWAYS_INLINE void sort_near(const Method *method, Acceptance rule, const Sink *sink, float gathered_at,
                             const SinkLeaf *leaf, const Round *round, size_t head, NearLists *lists)
{
    const size_t left = round->sources.count - head, count = vectors_to_sort(left);
    vfloat nearest2[SORTED_VECTORS];
    Verdict verdicts[SORTED_VECTORS];
    for (size_t v = 0; v < count; v++) {
        const Sources sources = load_round(round, head + v * LANES);
        const Nodes source = nodes_of(&sources);
        nearest2[v] = nearest_distance2(&source, leaf);
    }
    for (size_t v = 0; v < count; v++) {
        const Sources sources = load_round(round, head + v * LANES);
        const Nodes source = nodes_of(&sources);
        verdicts[v] =
            judge(method, rule, sink, gathered_at, &source, nearest2[v], first_bits(left - v * LANES), lists);
    }
    for (size_t v = 0; v < count; v++) {
        const Sources sources = load_round(round, head + v * LANES);
        file_sources(&sources, verdicts[v], first_bits(left - v * LANES), lists);
    }
}

ALWAYS_INLINE bool sift(int order, Sifter *sifter, const Sink *sink_in, const SinkLeaf *leaf,
                        const Undecided *undecided, size_t budget)
{
    const Sink sink = *sink_in;
    const Method *method = sifter->method;
    const Acceptance rule = acceptance_at(order, method);
    Round round = first_round(sifter, &sink, undecided);
    const float gathered_at = round.gathered_at;
    NearLists lists;
    lists.queue = sifter->queue;
    lists.distant = sifter->distant_p2p;
    lists.close = sifter->close_p2p;
    lists.distant.count = lists.close.count = lists.blurred = 0;
    lists.pair_reach = splat(0);
    for (Tier tier = 0; tier < TIER_COUNT; tier++) {
        lists.m2p[tier] = sifter->m2p[tier].nodes;
        lists.m2p[tier].count = lists.reached[tier] = 0;
    }
    size_t seen = 0;
    for (;; round = next_round(sifter, &sink, &lists.queue)) {
        const size_t count = round.sources.count;
        reserve_nodes(&lists.queue, 2 * count + LANES);
        reserve_nodes(&lists.distant, count);
        reserve_nodes(&lists.close, count);
        for (Tier tier = 0; tier < TIER_COUNT; tier++)
            reserve_sources(&lists.m2p[tier], count);
        for (size_t head = 0; head < count; head += SORTED_VECTORS * LANES)
            sort_near(method, rule, &sink, gathered_at, leaf, &round, head, &lists);
        seen += count;
        if (!lists.queue.count || seen + lists.queue.count > budget)
            break;
    }
    for (Tier tier = 0; tier < TIER_COUNT; tier++) {
        sifter->m2p[tier] =
            (MultipoleList){lists.m2p[tier], method->kernel == KERNEL_SPLINE && lists.reached[tier]};
    }
    sifter->queue = lists.queue;
    sifter->distant_p2p = lists.distant;
    sifter->close_p2p = lists.close;
    sifter->pair_reach = greatest_lane(lists.pair_reach) + sink.radius;
    return seen + lists.queue.count <= budget && !lists.blurred;
}

bool FOR_ISA(sift_near)(Sifter *sifter, const Sink *sink, const SinkLeaf *leaf, const Undecided *undecided,
                        size_t budget)
{
    return AT_ORDER(sifter->method->order, sift, sifter, sink, leaf, undecided, budget);
}
