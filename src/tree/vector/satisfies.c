/* The sender's side of an essential tree: whether a node may go without its children. */
#include "tree/lane/acceptance.h"
#include "tree/lane/images.h"
#include "tree/vector/batch.h"
#include "tree/vector/entries.h"

/* The receiver cannot open a pruned node. One that it could only just accept would cost it M2P at every
 * leaf, where the children would have entered a few local expansions. */
#define MARGIN 0.1F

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

bool FOR_ISA(satisfies)(const Node *node, const Demand *demand, const Method *method)
{
    const Acceptance rule = acceptance_for(method);
    const RangeSplit *split = split_of(method);
    const double period = method->split.period;
    Images images[3] = {0};
    for (int k = 0; k < 3 && period > 0; k++)
        images[k] = images_near(split, k, split->low[k], split->high[k]);
    Nodes source = {
        .radius = splat((float)node->radius), .spread = splat(node->spread), .mass = splat(node->mass)};
    for (size_t b = 0; b < demand->count; b += LANES) {
        vfloat gap2 = {0}, to_anchor2 = {0};
        for (int k = 0; k < 3; k++) {
            const vfloat gap = gap_to(demand, b, k, node->centre[k], images[k], period);
            const vfloat to_anchor = load_offsets(demand->anchor[k] + b, 1, node->centre[k]);
            gap2 += gap * gap;
            to_anchor2 += to_anchor * to_anchor;
        }
        source.softening = maximum(load(demand->softening + b), splat(node->softening));
        /* The error falls faster with distance than the promised limit, so the nearest point decides. */
        const vfloat from_anchor =
            square_root(to_anchor2) + square_root(softened_distance2(method->kernel, gap2, source.softening));
        const vfloat promised =
            minimum(load(demand->falloff + b) / (from_anchor * from_anchor), load(demand->usual + b));
        /* That promise says nothing of a node's images. */
        const vfloat limit = maximum(period > 0 ? splat(0) : promised, load(demand->least + b));
        vmask content = accept_m2p(rule, &source, gap2, limit * MARGIN);
        if (split)
            content |= is_cut_off(split, gap2, source.radius, content);
        if (~mask_bits(content) & first_bits(demand->count - b))
            return false;
    }
    return true;
}
