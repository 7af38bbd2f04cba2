/* The lanes hold the sink's bodies, and take one source at a time. */
#include "tree/vector/pairs.h"

#include "tree/lane/acceptance.h"
#include "tree/lane/softened_pair.h"

/* Each law gets a loop of its own. */
typedef struct {
    const RangeSplit *split; /* NULL for all of gravity */
    int tier;                /* of the split's polynomials */
    bool rough;              /* see accept_rough_pairs */
    bool alike;              /* the sources' one mass multiplies their sums instead */
} Law;

typedef struct {
    vfloat x, y, z, potential;
} Sums;

typedef struct {
    vfloat x, y, z, r2; /* the last includes any Plummer softening */
} Separation;

ALWAYS_INLINE Separation separation(vfloat x, vfloat y, vfloat z, float core2)
{
    return (Separation){x, y, z, x * x + (y * y + (z * z + core2))};
}

ALWAYS_INLINE float lane_of(const vfloat *v, size_t lane) { return ((const float *)v)[lane]; }

ALWAYS_INLINE Separation to_source(const Points *p, size_t j, const vfloat body[3], float core2)
{
    return separation(lane_of(&p->x, j) - body[0], lane_of(&p->y, j) - body[1], lane_of(&p->z, j) - body[2],
                      core2);
}

ALWAYS_INLINE void add_pull(Sums *sums, Separation s, vfloat f, vfloat potential)
{
    sums->x += f * s.x;
    sums->y += f * s.y;
    sums->z += f * s.z;
    sums->potential += potential;
}

/* The long range is smooth, so it is subtracted here even for a special pair, whose u is 0. */
ALWAYS_INLINE void add_short_pair(Law law, Sums *sums, Separation s, vfloat u, vfloat mass, float core2)
{
    const vfloat r2 = s.r2 - core2;
    const LongPair smooth = long_pair(law.split, law.tier, r2);
    const vmask within = within_cutoff(law.split, r2);
    const vfloat u2 = u * u, cube = u * u2 * (2.5F - 1.5F * u2 * s.r2);
    add_pull(sums, s, where(within, mass * (cube - smooth.force)),
             where(within, mass * (cube * s.r2 - smooth.potential)));
}

/* Of Newton's or Plummer's law, in the `plain` lanes. One Newton step on the rough inverse root u is folded
 * in: with c = 5/3 - r^2 u^2, the true u^3 is 3/2 c u^3, and r^2 times that is the true u. */
#define NEWTON_FACTOR 1.5F
ALWAYS_INLINE void add_pair(Law law, Sums *sums, Separation s, vmask plain, vfloat mass, float core2)
{
    const vfloat u = where(plain, rough_inverse_root(s.r2));
    if (law.split) {
        add_short_pair(law, sums, s, u, mass, core2);
    } else if (law.rough) { /* a second rough inverse, unlike a square, does not wait for the multipliers */
        const vfloat potential = law.alike ? u : mass * u;
        add_pull(sums, s, where(plain, potential * (ROUGH_BITS > 20 ? u * u : rough_inverse(s.r2))),
                 potential);
    } else {
        const vfloat u2 = u * u, f = mass * u * u2 * (5.0F / 3 - s.r2 * u2);
        add_pull(sums, s, f, f * s.r2);
    }
}

/* A pair within special_within2() is only noted at first, since a branch would often be mispredicted. */
typedef struct {
    uint32_t source; /* a lane of the point list */
    unsigned plain;  /* the bodies for which it is not special */
} Special;

enum { MOST_SPECIALS = 256, AHEAD = 2 };
typedef struct {
    Special noted[MOST_SPECIALS + LEAF_SIZE];
    size_t count;
} Specials;

/* For one vector of the sink's bodies. Separations are taken ahead, so that chains of instructions overlap.
 * `specials` is NULL if there can be none. */
ALWAYS_INLINE void add_vector(Law law, const NearField *near, const Points *p, size_t vector,
                              Specials *restrict specials)
{
    SinkLeaf *leaf = near->leaf;
    const Kernel kernel = near->method->kernel;
    vfloat body[3];
    load_body_vector(leaf, vector, body);
    const float core2 = kernel == KERNEL_PLUMMER ? p->softening2 : 0,
                within2 = special_within2(kernel, p->softening2, near->sink);
    const uint32_t place = (uint32_t)(p - near->points->points) * LANES;
    size_t count = specials ? specials->count : 0;
    const vfloat none = splat(-0.0F); /* unlike 0, the compiler need not add it */
    Sums sums = {none, none, none, none};
    Separation s[LANES + AHEAD];
#pragma GCC unroll 16
    for (size_t j = 0; j < AHEAD; j++)
        s[j] = to_source(p, j, body, core2);
#pragma GCC unroll 16
    for (size_t j = 0; j < LANES; j++) {
        if (j + AHEAD < LANES)
            s[j + AHEAD] = to_source(p, j + AHEAD, body, core2);
        const vmask plain = specials ? less(splat(within2), s[j].r2) : first_lanes(LANES);
        add_pair(law, &sums, s[j], plain, splat(lane_of(&p->mass, j)), core2);
        if (specials) {
            specials->noted[count] = (Special){place + (uint32_t)j, mask_bits(plain)};
            count += mask_bits(plain) != first_bits(LANES);
        }
    }
    if (specials)
        specials->count = count;
    const float factor = law.alike ? lane_of(&p->mass, 0) : law.split || law.rough ? 1 : NEWTON_FACTOR;
    const vfloat field[FIELD_SIZE] = {sums.x, sums.y, sums.z, sums.potential};
    for (int k = 0; k < FIELD_SIZE; k++)
        leaf->field[vector][k] += factor * field[k];
}

ALWAYS_INLINE void add_by_law(const NearField *near, const Node *source, const Points *p, size_t vector,
                              Specials *specials)
{
    const RangeSplit *split = split_of(near->method);
    if (!split) {
        const bool alike = source->body_mass > 0;
        const bool rough =
            ROUGH_BITS > 20 ||
            accept_rough_pairs(near->method, alike ? source->body_mass : greatest_lane(p->mass),
                               p->softening2, near->sink);
        if (rough && alike)
            add_vector((Law){.rough = true, .alike = true}, near, p, vector, specials);
        else if (rough)
            add_vector((Law){.rough = true}, near, p, vector, specials);
        else
            add_vector((Law){0}, near, p, vector, specials);
    } else if (near->tier == 0) {
        add_vector((Law){split, .tier = 0}, near, p, vector, specials);
    } else if (near->tier == 1) {
        add_vector((Law){split, .tier = 1}, near, p, vector, specials);
    } else if (near->tier == 2) {
        add_vector((Law){split, .tier = 2}, near, p, vector, specials);
    } else {
        add_vector((Law){split, .tier = FITTED_TIERS}, near, p, vector, specials);
    }
}

/* Empties the list. Returns the greatest u of its pairs. */
ALWAYS_INLINE vfloat add_specials(Kernel kernel, const NearField *near, size_t vector, Specials *specials)
{
    SinkLeaf *leaf = near->leaf;
    vfloat body[3];
    load_body_vector(leaf, vector, body);
    vfloat field[FIELD_SIZE] = {0}, coincident = {0}, greatest_u = {0};
    for (const Special *special = specials->noted; special < specials->noted + specials->count; special++) {
        const Points *p = &near->points->points[special->source / LANES];
        const size_t j = special->source % LANES;
        const Separation s = to_source(p, j, body, 0);
        const vmask same = less_equal(s.r2, splat(coincident_within2(p->softening, near->sink)));
        const Points source = {s.x, s.y, s.z, splat(lane_of(&p->mass, j)), p->softening, p->softening2};
        const vmask lanes = ~(bits_mask(special->plain) | same);
        coincident += where(same, source.mass);
        greatest_u = maximum(add_softened_pair(kernel, &source, s.r2, lanes, field), greatest_u);
    }
    specials->count = 0;
    leaf->coincident[vector] += coincident;
    for (int k = 0; k < FIELD_SIZE; k++)
        leaf->field[vector][k] += field[k];
    return greatest_u;
}

/* Returns whether they are all outside the sink's blur. */
static bool settle_specials(const NearField *near, size_t vector, Specials *specials)
{
    const vfloat u = near->method->kernel == KERNEL_PLUMMER
                         ? add_specials(KERNEL_PLUMMER, near, vector, specials)
                         : add_specials(KERNEL_SPLINE, near, vector, specials);
    return !mask_bits(less(splat(1), u * near->sink->blur));
}

ALWAYS_INLINE void prefetch_leaf(const Forest *forest, const Node *leaf)
{
    for (size_t i = leaf->first; i < leaf->first + (size_t)LEAF_SIZE; i += 8) {
        for (int k = 0; k < 3; k++)
            __builtin_prefetch(forest->position[k] + i);
        if (!(leaf->body_mass > 0))
            __builtin_prefetch(forest->mass + i);
    }
}

enum { PREFETCHED = 4 };

void FOR_ISA(prefetch_pairs)(const Forest *forest, const NodeList *leaves)
{
    for (size_t n = 0; n < leaves->count && n < PREFETCHED; n++)
        prefetch_leaf(forest, &forest->nodes[leaves->id[n]]);
}

/* Loads leaf n to `end`, if there is one, and returns the new end. */
ALWAYS_INLINE Points *append_leaf(const NearField *near, const NodeList *leaves, size_t n, Points *end)
{
    const Forest *forest = near->forest;
    if (n + PREFETCHED < leaves->count)
        prefetch_leaf(forest, &forest->nodes[leaves->id[n + PREFETCHED]]);
    return n < leaves->count
               ? end + load_leaf(forest, near->method, &forest->nodes[leaves->id[n]], near->sink, end)
               : end;
}

ALWAYS_INLINE Points *reserve_points(PointList *list, const NodeList *leaves)
{
    return list->points =
               memory_reserve(list->points, &list->capacity, leaves->count * LEAF_VECTORS, sizeof(Points));
}

/* Each leaf is loaded while the one before it is summed. */
ALWAYS_INLINE bool add_leaves(const NearField *given, NodeList list, bool close)
{
    /* Copies, which no store can change. */
    const Forest forest = *given->forest;
    const Sink sink = *given->sink;
    const NearField own = {&forest, given->method, &sink, given->leaf, given->points, given->tier},
                    *near = &own;
    const NodeList *leaves = &list;
    Specials specials[LEAF_VECTORS];
    for (size_t b = 0; b < LEAF_VECTORS; b++)
        specials[b].count = 0;
    bool resolved = true;
    Points *p = reserve_points(near->points, leaves), *end = append_leaf(near, leaves, 0, p);
    for (size_t n = 0; n < leaves->count; n++) {
        const Points *const next = end;
        end = append_leaf(near, leaves, n + 1, end);
        for (; p < next; p++)
            for (size_t b = 0; b < LEAF_VECTORS && b * LANES < near->leaf->count; b++) {
                add_by_law(near, &near->forest->nodes[leaves->id[n]], p, b, close ? &specials[b] : NULL);
                if (close && (specials[b].count > MOST_SPECIALS || p + 1 == end))
                    resolved &= settle_specials(given, b, &specials[b]);
            }
    }
    return resolved;
}

/* The boxes around vectors of points. */
enum { BOXES = 256 };
typedef struct {
    float below[3][BOXES], above[3][BOXES]; /* the first is negated */
} Boxes;

/* Those within the cut-off of a body. */
ALWAYS_INLINE size_t list_within(const RangeSplit *split, const Boxes *boxes, size_t count,
                                 const float body[3], int32_t *list)
{
    size_t listed = 0;
    for (size_t v = 0; v < count; v += LANES) {
        vfloat gap[3];
        for (int k = 0; k < 3; k++)
            gap[k] = maximum(
                -minimum(load(boxes->below[k] + v) + body[k], load(boxes->above[k] + v) - body[k]), splat(0));
        const unsigned within =
            mask_bits(within_cutoff(split, norm2(gap[0], gap[1], gap[2]))) & first_bits(count - v);
        store(list + listed, (vfloat)compress(lane_numbers() + (int32_t)v, within));
        listed += count_bits(within);
    }
    return listed;
}

/* Where the lists reach to the cut-off, half of a leaf's sources are beyond it for any one of its bodies.
 * So here the lanes hold sources. */
ALWAYS_INLINE void add_within(Law law, Kernel kernel, const Points *restrict points, size_t count,
                              SinkLeaf *restrict leaf)
{
    Boxes boxes;
    for (size_t v = 0; v < (count + LANES - 1) / LANES * LANES; v++) {
        const Points *p = &points[v < count ? v : 0];
        const float4 below = greatest_of_each(-p->x, -p->y, -p->z, -p->z),
                     above = greatest_of_each(p->x, p->y, p->z, p->z);
        for (int k = 0; k < 3; k++) {
            boxes.below[k][v] = below[k];
            boxes.above[k][v] = above[k];
        }
    }
    int32_t lists[LEAF_SIZE][BOXES + LANES];
    size_t listed[LEAF_SIZE];
    for (size_t i = 0; i < leaf->count; i++)
        listed[i] =
            list_within(law.split, &boxes, count, (float[]){leaf->x[i], leaf->y[i], leaf->z[i]}, lists[i]);
    for (size_t i = 0; i < leaf->count; i++) {
        Sums sums = {0};
        for (size_t n = 0; n < listed[i]; n++) {
            const Points *p = &points[lists[i][n]];
            const float core2 = kernel == KERNEL_PLUMMER ? p->softening2 : 0;
            const Separation s = separation(p->x - leaf->x[i], p->y - leaf->y[i], p->z - leaf->z[i], core2);
            add_short_pair(law, &sums, s, rough_inverse_root(s.r2), p->mass, core2);
        }
        const float4 field = sum_each(sums.x, sums.y, sums.z, sums.potential);
        for (int k = 0; k < FIELD_SIZE; k++)
            leaf->field[i / LANES][k][i % LANES] += field[k];
    }
}

ALWAYS_INLINE void add_culled(Kernel kernel, const NearField *near, const NodeList *leaves)
{
    const RangeSplit *split = &near->method->split;
    Points *points = reserve_points(near->points, leaves), *end = points;
    for (size_t n = 0; n < leaves->count; n++)
        end = append_leaf(near, leaves, n, end);
    for (; points < end; points += BOXES) {
        const size_t count = end - points < BOXES ? (size_t)(end - points) : BOXES;
        if (near->tier == FITTED_TIERS)
            add_within((Law){split, .tier = FITTED_TIERS}, kernel, points, count, near->leaf);
        else
            add_within((Law){split, .tier = FITTED_TIERS - 1}, kernel, points, count, near->leaf);
    }
}

void FOR_ISA(add_distant_pairs)(const NearField *near, const NodeList *leaves)
{
    if (!split_of(near->method) || near->tier < FITTED_TIERS - 1)
        add_leaves(near, *leaves, false);
    else if (near->method->kernel == KERNEL_PLUMMER)
        add_culled(KERNEL_PLUMMER, near, leaves);
    else
        add_culled(KERNEL_SPLINE, near, leaves);
}

bool FOR_ISA(add_close_pairs)(const NearField *near, const NodeList *leaves)
{
    return add_leaves(near, *leaves, true);
}
