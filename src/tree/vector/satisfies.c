/* The sender's side of an essential tree: whether a node may go without its children. */
#include "tree/lane/acceptance.h"
#include "tree/lane/images.h"
#include "tree/vector/batch.h"
#include "tree/vector/entries.h"

/* The receiver cannot open a pruned node. One that it could only just accept would cost it M2P at every
 * leaf, where the children would have entered a few local expansions. */
#define MARGIN 0.4F

/* Along one axis, from a vector of boxes to a place; negative within them. */
ALWAYS_INLINE vfloat gap_to(const Demand *demand, size_t first, int axis, double place)
{
    return maximum(load_offsets(demand->low[axis] + first, 1, place),
                   -load_offsets(demand->high[axis] + first, 1, place));
}

typedef struct {
    const Node *node;
    const Demand *demand;
    const Method *method;
    Acceptance rule;
    bool periodic;
    Images images[3];
} Offer;

/* To the node, or to the nearest of its images. */
ALWAYS_INLINE vfloat gap2_to(const Offer *offer, size_t first)
{
    vfloat gap2 = {0};
#pragma GCC unroll 3
    for (int k = 0; k < 3; k++) {
        const double centre = offer->node->centre[k], period = offer->method->split.period;
        vfloat gap = offer->periodic ? splat(INFINITY) : gap_to(offer->demand, first, k, centre);
        for (int image = offer->images[k].first; offer->periodic && image <= offer->images[k].last; image++)
            gap = minimum(gap, gap_to(offer->demand, first, k, centre + image * period));
        gap = maximum(gap, splat(0));
        gap2 += gap * gap;
    }
    return gap2;
}

/* The error falls faster with distance than the promised limit, so the nearest point decides. */
ALWAYS_INLINE vfloat promised_limit(const Offer *offer, size_t first, vfloat gap2, vfloat softening)
{
    const Demand *demand = offer->demand;
    vfloat to_anchor2 = {0};
    for (int k = 0; k < 3; k++) {
        const vfloat to_anchor = load_offsets(demand->anchor[k] + first, 1, offer->node->centre[k]);
        to_anchor2 += to_anchor * to_anchor;
    }
    const vfloat from_anchor =
        square_root(to_anchor2) + square_root(softened_distance2(offer->method->kernel, gap2, softening));
    return minimum(load(demand->falloff + first) / (from_anchor * from_anchor), load(demand->usual + first));
}

/* A bit for each box of a vector, from `first` on, whose sinks may need the node opened. */
ALWAYS_INLINE unsigned refusals(const Offer *offer, size_t first, size_t end)
{
    const Node *node = offer->node;
    const Demand *demand = offer->demand;
    const RangeSplit *split = split_of(offer->method);
    const vfloat gap2 = gap2_to(offer, first);
    const Nodes source = {.radius = splat((float)node->radius),
                          .spread = splat(node->spread),
                          .mass = splat(node->mass),
                          .softening = maximum(load(demand->softening + first), splat(node->softening))};
    const unsigned valid = first_bits(end - first);
    vfloat limit = load(demand->least + first);
    /* Few boxes make that promise, and it says nothing of a node's images. */
    if (!offer->periodic && mask_bits(less(splat(0), load(demand->falloff + first))) & valid)
        limit = maximum(promised_limit(offer, first, gap2, source.softening), limit);
    vmask content = accept_m2p(offer->rule, &source, gap2, limit * MARGIN);
    if (split)
        content |= is_cut_off(split, gap2, source.radius, content);
    return ~mask_bits(content) & valid;
}

ALWAYS_INLINE bool parts_accept(const Offer *offer, const DemandBox *whole)
{
    const size_t end = whole->first_part + whole->part_count;
    for (size_t first = whole->first_part; first < end; first += LANES)
        if (refusals(offer, first, end))
            return false;
    return whole->part_count > 0;
}

/* From farther away, a box's parts would spare fewer bytes than they take. */
static bool is_close(const Node *node, const DemandBox *box)
{
    return sqrt(box_gap2(box, node->centre)) < node->spread + 0.25 * sqrt(box_diagonal2(box));
}

ALWAYS_INLINE bool is_accepted(const Offer *offer, bool *doubted)
{
    const Demand *demand = offer->demand;
    bool accepted = true;
    for (size_t first = 0; first < demand->whole_count; first += LANES)
        for (unsigned bits = refusals(offer, first, demand->whole_count); bits; bits &= bits - 1) {
            const size_t whole = first + (size_t)__builtin_ctz(bits);
            const DemandBox *box = &demand->boxes[whole];
            accepted = accepted && parts_accept(offer, box);
            if (doubted)
                doubted[whole] = doubted[whole] || !box->part_count || is_close(offer->node, box);
            else if (!accepted)
                return false;
        }
    return accepted;
}

bool FOR_ISA(satisfies)(const Node *node, const Demand *demand, const Method *method, bool *doubted)
{
    const RangeSplit *split = &method->split;
    if (!(split->period > 0))
        return is_accepted(&(Offer){node, demand, method, .rule = acceptance_for(method)}, doubted);
    Offer offer = {node, demand, method, acceptance_for(method), .periodic = true};
    for (int k = 0; k < 3; k++)
        offer.images[k] = images_near(split, k, split->low[k], split->high[k]);
    return is_accepted(&offer, doubted);
}
