/* The sender's side of an essential tree: whether a node may go without its children. */
#include "tree/lane/acceptance.h"
#include "tree/lane/images.h"
#include "tree/vector/batch.h"
#include "tree/vector/entries.h"

/* The receiver cannot open a pruned node. One that it could only just accept would cost it M2P at every
 * leaf, where the children would have entered a few local expansions. */
#define MARGIN 0.4F

/* Along one axis, from a vector of boxes to the nearest of these images of the node. */
ALWAYS_INLINE vfloat gap_to(const Demand *demand, size_t first, int axis, double centre, Images images,
                            double period)
{
    vfloat gap = splat(INFINITY);
    for (int image = images.first; image <= images.last; image++) {
        const vfloat before = load_offsets(demand->low[axis] + first, 1, centre + image * period);
        const vfloat after = -load_offsets(demand->high[axis] + first, 1, centre + image * period);
        gap = minimum(gap, maximum(before, after));
    }
    return maximum(gap, splat(0));
}

typedef struct {
    const Node *node;
    const Demand *demand;
    const Method *method;
    Acceptance rule;
    Images images[3];
} Offer;

/* A bit for each box of a vector, from `first` on, whose sinks may need the node opened. */
ALWAYS_INLINE unsigned refusals(const Offer *offer, size_t first, size_t end)
{
    const Node *node = offer->node;
    const Demand *demand = offer->demand;
    const RangeSplit *split = split_of(offer->method);
    const double period = offer->method->split.period;
    vfloat gap2 = {0}, to_anchor2 = {0};
    for (int k = 0; k < 3; k++) {
        const vfloat gap = gap_to(demand, first, k, node->centre[k], offer->images[k], period);
        const vfloat to_anchor = load_offsets(demand->anchor[k] + first, 1, node->centre[k]);
        gap2 += gap * gap;
        to_anchor2 += to_anchor * to_anchor;
    }
    const Nodes source = {.radius = splat((float)node->radius),
                          .spread = splat(node->spread),
                          .mass = splat(node->mass),
                          .softening = maximum(load(demand->softening + first), splat(node->softening))};
    /* The error falls faster with distance than the promised limit, so the nearest point decides. */
    const vfloat from_anchor = square_root(to_anchor2) +
                               square_root(softened_distance2(offer->method->kernel, gap2, source.softening));
    const vfloat promised =
        minimum(load(demand->falloff + first) / (from_anchor * from_anchor), load(demand->usual + first));
    /* That promise says nothing of a node's images. */
    const vfloat limit = maximum(period > 0 ? splat(0) : promised, load(demand->least + first));
    vmask content = accept_m2p(offer->rule, &source, gap2, limit * MARGIN);
    if (split)
        content |= is_cut_off(split, gap2, source.radius, content);
    return ~mask_bits(content) & first_bits(end - first);
}

static bool parts_accept(const Offer *offer, const DemandBox *whole)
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

bool FOR_ISA(satisfies)(const Node *node, const Demand *demand, const Method *method, bool *doubted)
{
    Offer offer = {node, demand, method, .rule = acceptance_for(method)};
    const RangeSplit *split = &method->split;
    for (int k = 0; k < 3 && split->period > 0; k++)
        offer.images[k] = images_near(split, k, split->low[k], split->high[k]);
    bool accepted = true;
    for (size_t first = 0; first < demand->whole_count; first += LANES)
        for (unsigned bits = refusals(&offer, first, demand->whole_count); bits; bits &= bits - 1) {
            const size_t whole = first + (size_t)__builtin_ctz(bits);
            const DemandBox *box = &demand->boxes[whole];
            accepted = accepted && parts_accept(&offer, box);
            if (doubted)
                doubted[whole] = doubted[whole] || !box->part_count || is_close(node, box);
            else if (!accepted)
                return false;
        }
    return accepted;
}
