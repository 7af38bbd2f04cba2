/* The centre, radius and spread of a node. */
#pragma once

#include <float.h>
#include <math.h>

#include "tree/forest.h"
#include "tree/lane/arithmetic.h"

/* Radii bounded from the two children grow too loose, so small nodes measure their bodies
 * and large ones look this many levels down. */
enum { MEASURED_SIZE = 4 * LEAF_SIZE, LOOK_DOWN = 3 };

/* `weighted` is the sum of mass (r / radius)^spread_power. */
ALWAYS_INLINE void set_size(Node *node, int spread_power, float radius, float weighted)
{
    const float mean = weighted / larger(node->mass, FLT_MIN);
    node->radius = radius;
    node->spread = radius * (spread_power == 4 ? sqrtf(sqrtf(mean)) : powf(mean, 1 / (float)spread_power));
}

/* Of the bodies of a descendant whose centre is so far away. Exact for a point and for a concentric part;
 * between them, a fit to the mean over a ball. */
ALWAYS_INLINE vfloat typical_distance(vfloat distance2, vfloat distance, vfloat spread)
{
    return square_root(distance2 + spread * (spread + 0.3F * distance));
}

static inline void centre_parent(Node *node, const Node *nodes)
{
    const Node *left = &nodes[node->child], *right = left + 1;
    node->mass = left->mass + right->mass;
    const double right_share = right->mass / ((double)left->mass + right->mass + DBL_MIN);
    for (int k = 0; k < 3; k++)
        node->centre[k] = left->centre[k] + right_share * (right->centre[k] - left->centre[k]);
}
