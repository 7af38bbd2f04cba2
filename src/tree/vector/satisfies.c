/* The sender's side of an essential tree: whether a node may go without its children. */
#include "tree/lane/acceptance.h"
#include "tree/vector/batch.h"
#include "tree/vector/entries.h"

/* The receiver cannot open a pruned node. One that it could only just accept would cost it M2P at every
 * leaf, where the children would have entered a few local expansions. */
#define MARGIN 0.1F

bool FOR_ISA(satisfies)(const Node *node, const Demand *demand, const Method *method)
{
    const Acceptance rule = acceptance_for(method);
    Nodes source = {
        .radius = splat((float)node->radius), .spread = splat(node->spread), .mass = splat(node->mass)};
    for (size_t b = 0; b < demand->count; b += LANES) {
        vfloat gap2 = {0}, to_anchor2 = {0};
        for (int k = 0; k < 3; k++) {
            const vfloat before = load_offsets(demand->low[k] + b, 1, node->centre[k]);
            const vfloat after = -load_offsets(demand->high[k] + b, 1, node->centre[k]);
            const vfloat gap = maximum(maximum(before, after), splat(0));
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
        const vfloat limit = maximum(promised, load(demand->least + b));
        if (~mask_bits(accept_m2p(rule, &source, gap2, limit * MARGIN)) & first_bits(demand->count - b))
            return false;
    }
    return true;
}
