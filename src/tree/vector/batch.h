/* Sources and sinks as the vector kernels see them. Lanes hold different sources, and every position is
 * a float offset from the centre of the sink at hand, so its precision does not depend on where that is. */
#pragma once

#include "tree/forest.h"
#include "tree/method.h"
#include "tree/vector/simd.h"

enum { LEAF_VECTORS = LEAF_SIZE / LANES };

/* A run of bodies that take sources together. */
typedef struct {
    double centre[4]; /* the last is 0, so that subtracting it leaves a node's radius */
    float radius, spread, softening;
    float limit; /* the least error_limit() of its bodies */
    float blur;  /* float offsets misplace its bodies too much for anything closer than this */
    int widest_axis;
    Span span;
} Sink;

typedef struct {
    vfloat x, y, z, radius, spread, mass;
    vfloat softening; /* of the pair: the larger of the sink's and the source's */
    vint child;
} Nodes;

ALWAYS_INLINE Nodes load_nodes(const Node *nodes, const uint32_t *id, const Sink *sink)
{
    vfloat place[4], rest[4];
    gather_offsets(nodes->centre, sizeof(Node) / sizeof(double), id, sink->centre, place);
    gather_columns(&nodes->spread, sizeof(Node) / sizeof(float), id, rest);
    return (Nodes){.x = place[0],
                   .y = place[1],
                   .z = place[2],
                   .radius = place[3],
                   .spread = rest[0],
                   .mass = rest[1],
                   .softening = maximum(rest[2], splat(sink->softening)),
                   .child = (vint)rest[3]};
}

typedef struct {
    vfloat x, y, z, mass, softening, softening2;
    vfloat special2; /* the square of special_distance() */
} Points;

/* Beyond any body in the solver's units, yet its square is a float. */
#define FAR_AWAY 1e18F

/* A vector of bodies from `first`. Lanes from `count` onwards are massless, at `elsewhere`. */
ALWAYS_INLINE void load_points(const Forest *forest, const Method *method, size_t first, size_t count,
                               const double origin[3], float elsewhere, Points *restrict out)
{
    out->x = load_offsets(forest->position[0] + first, method->length_scale, origin[0]);
    out->y = load_offsets(forest->position[1] + first, method->length_scale, origin[1]);
    out->z = load_offsets(forest->position[2] + first, method->length_scale, origin[2]);
    out->mass = load_offsets(forest->mass + first, method->mass_scale, 0);
    if (__builtin_expect(count < LANES, 0)) {
        const vmask present = first_lanes(count);
        out->x = choose(present, out->x, splat(elsewhere));
        out->y = where(present, out->y);
        out->z = where(present, out->z);
        out->mass = where(present, out->mass);
    }
}

/* Within this distance of a sink's body, softened in Plummer's case, a pair needs more than the plain law:
 * it is reached by the spline, blurred, or at one position. */
ALWAYS_INLINE vfloat special_distance(Kernel kernel, vfloat softening, const Sink *sink)
{
    return maximum(softening * (kernel == KERNEL_SPLINE ? (float)SPLINE_REACH : 1), splat(sink->blur));
}

/* Fills as many vectors as the leaf's bodies need, and returns that number. */
ALWAYS_INLINE size_t load_leaf(const Forest *forest, const Method *method, const Node *leaf, const Sink *sink,
                               Points *restrict out)
{
    const vfloat softening = splat(larger(leaf->softening, sink->softening));
    const vfloat special = special_distance(method->kernel, softening, sink);
    const size_t first = leaf->first, count = leaf->count;
    for (size_t i = 0; i < count; i += LANES) {
        load_points(forest, method, first + i, count - i, sink->centre, FAR_AWAY, &out[i / LANES]);
        out[i / LANES].softening = softening;
        out[i / LANES].softening2 = softening * softening;
        out[i / LANES].special2 = special * special;
    }
    return (count + LANES - 1) / LANES;
}

/* The sums of one sink body, still spread over lanes: the acceleration, and then as in ExactSum. */
enum { POTENTIAL = 3, COINCIDENT = 4, FIELD_SIZE = 5 };

/* A sink of at most a leaf of bodies, which take their remaining sources one by one. */
typedef struct {
    size_t count;
    float x[LEAF_SIZE], y[LEAF_SIZE], z[LEAF_SIZE];
    vfloat field[LEAF_SIZE][FIELD_SIZE];
} SinkLeaf;
