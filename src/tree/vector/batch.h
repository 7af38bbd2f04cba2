/* Loading sources and sinks into vectors. */
#pragma once

#include "tree/lane/parties.h"
#include "tree/vector/simd.h"

enum { LEAF_VECTORS = LEAF_SIZE / LANES };

ALWAYS_INLINE Nodes load_nodes(const Node *nodes, const uint32_t *id, const Sink *sink)
{
    vfloat place_quads[4], rest_quads[4], place[4], rest[4];
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++) {
        const double *doubles[LANES / 4];
        const float *floats[LANES / 4];
#pragma GCC unroll 4
        for (int q = 0; q < LANES / 4; q++) {
            doubles[q] = nodes[id[4 * q + k]].centre;
            floats[q] = &nodes[id[4 * q + k]].spread;
        }
        place_quads[k] = load_offset_quads(doubles, sink->centre);
        rest_quads[k] = load_quads(floats);
    }
    transpose_quads(place_quads, place);
    transpose_quads(rest_quads, rest);
    return (Nodes){.x = place[0],
                   .y = place[1],
                   .z = place[2],
                   .radius = place[3],
                   .spread = rest[0],
                   .mass = rest[1],
                   .softening = maximum(rest[2], splat(sink->softening)),
                   .child = (vint)rest[3]};
}

ALWAYS_INLINE void load_places(const Forest *forest, const Method *method, size_t first,
                               const double origin[3], Points *restrict out)
{
    out->x = load_offsets(forest->position[0] + first, method->length_scale, origin[0]);
    out->y = load_offsets(forest->position[1] + first, method->length_scale, origin[1]);
    out->z = load_offsets(forest->position[2] + first, method->length_scale, origin[2]);
}

/* A vector of bodies from `first`. Lanes from `count` onwards are massless, at `elsewhere`. */
ALWAYS_INLINE void load_points(const Forest *forest, const Method *method, size_t first, size_t count,
                               const double origin[3], float elsewhere, Points *restrict out)
{
    load_places(forest, method, first, origin, out);
    out->mass = load_offsets(forest->mass + first, method->mass_scale, 0);
    if (__builtin_expect(count < LANES, 0)) {
        const vmask present = first_lanes(count);
        out->x = choose(present, out->x, splat(elsewhere));
        out->y = where(present, out->y);
        out->z = where(present, out->z);
        out->mass = where(present, out->mass);
    }
}

/* Fills as many vectors as the leaf's bodies need, and returns that number. */
ALWAYS_INLINE size_t load_leaf(const Forest *forest, const Method *method, const Node *leaf, const Sink *sink,
                               Points *restrict out)
{
    const float softening = larger(leaf->softening, sink->softening);
    const size_t first = leaf->first, count = leaf->count;
    const float body_mass = leaf->body_mass;
    for (size_t i = 0; i < count; i += LANES) {
        if (body_mass > 0) {
            load_places(forest, method, first + i, sink->centre, &out[i / LANES]);
            out[i / LANES].mass = splat(body_mass);
        } else {
            load_points(forest, method, first + i, count - i, sink->centre, FAR_AWAY, &out[i / LANES]);
        }
        out[i / LANES].softening = softening;
        out[i / LANES].softening2 = softening * softening;
    }
    return (count + LANES - 1) / LANES;
}

/* A sink of at most a leaf of bodies, which take their remaining sources one by one. */
typedef struct {
    _Alignas(vfloat) float x[LEAF_SIZE], y[LEAF_SIZE], z[LEAF_SIZE]; /* filled up with copies of the first */
    vfloat coincident[LEAF_VECTORS];                                 /* as in ExactSum */
    vfloat field[LEAF_VECTORS][FIELD_SIZE];
    size_t count;
} SinkLeaf;

ALWAYS_INLINE void load_body_vector(const SinkLeaf *leaf, size_t vector, vfloat body[3])
{
    body[0] = load(leaf->x + vector * LANES);
    body[1] = load(leaf->y + vector * LANES);
    body[2] = load(leaf->z + vector * LANES);
}
