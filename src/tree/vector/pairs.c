#include "tree/vector/pairs.h"

#include "tree/lane/softened_pair.h"

/* Sums of Newton's or Plummer's law. One Newton step on the rough inverse root u is folded into them:
 * with c = 5/3 - r^2 u^2, the true u^3 is 3/2 c u^3, and r^2 times that is the true u. */
typedef struct {
    vfloat x, y, z, potential;
} Sums;

typedef struct {
    vfloat x, y, z, r2;
} Separation;

ALWAYS_INLINE Separation separation(Kernel kernel, const Points *p, const SinkLeaf *leaf, size_t i)
{
    const vfloat x = p->x - leaf->x[i], y = p->y - leaf->y[i], z = p->z - leaf->z[i];
    return (Separation){
        x, y, z, kernel == KERNEL_PLUMMER ? x * x + (y * y + (z * z + p->softening2)) : norm2(x, y, z)};
}

ALWAYS_INLINE void add_pair(Sums *sums, Separation s, vfloat u, vfloat mass)
{
    const vfloat u2 = u * u, c = 5.0F / 3 - s.r2 * u2, f = mass * u * u2 * c;
    sums->x += f * s.x;
    sums->y += f * s.y;
    sums->z += f * s.z;
    sums->potential += f * s.r2;
}

/* A second rough inverse, unlike a square, does not wait for the multipliers. */
ALWAYS_INLINE void add_rough_pair(Sums *sums, Separation s, vfloat u, vfloat u2, vfloat mass)
{
    const vfloat potential = mass * u, f = potential * u2;
    sums->x += f * s.x;
    sums->y += f * s.y;
    sums->z += f * s.z;
    sums->potential += potential;
}

/* The long range is smooth, so it is subtracted here even for a special pair, whose u is 0. */
ALWAYS_INLINE void add_short_pair(PairLaw law, Sums *sums, Separation s, vfloat u, const Points *p)
{
    const vfloat r2 = law.kernel == KERNEL_PLUMMER ? s.r2 - p->softening2 : s.r2;
    const LongPair smooth = long_pair(law.split, law.tier, r2);
    const vmask within = within_cutoff(law.split, r2);
    const vfloat u2 = u * u, cube = u * u2 * (2.5F - 1.5F * u2 * s.r2);
    const vfloat f = where(within, p->mass * (cube - smooth.force));
    sums->x += f * s.x;
    sums->y += f * s.y;
    sums->z += f * s.z;
    sums->potential += where(within, p->mass * (cube * s.r2 - smooth.potential));
}

/* A pair within `within2` is special: reached by the spline, blurred, or at one position. */
enum { BLOCK = 32 };
typedef struct {
    float within2[BLOCK], same_within2[BLOCK];
    int32_t plain[BLOCK][LEAF_SIZE];                            /* for each body, the lanes that are not */
    vfloat field[LEAF_SIZE][FIELD_SIZE], coincident[LEAF_SIZE]; /* still spread over lanes */
} Specials;

/* Where special pairs are to follow, the lanes are summed after them. */
ALWAYS_INLINE void add_sums(const Sums *sums, float factor, Specials *specials, SinkLeaf *leaf, size_t i)
{
    if (!specials) {
        leaf->field[i] += factor * sum_each(sums->x, sums->y, sums->z, sums->potential);
        return;
    }
    specials->field[i][0] = factor * sums->x;
    specials->field[i][1] = factor * sums->y;
    specials->field[i][2] = factor * sums->z;
    specials->field[i][POTENTIAL] = factor * sums->potential;
}

/* Adds the pairs of vector v and body i that are not special. */
ALWAYS_INLINE void add_pairs(PairLaw law, const Points *p, const SinkLeaf *leaf, Specials *specials, size_t v,
                             size_t i, Sums *sums)
{
    const Separation s = separation(law.kernel, p, leaf, i);
    vfloat u = rough_inverse_root(s.r2), u2 = ROUGH_BITS > 20 ? u * u : rough_inverse(s.r2);
    if (specials) {
        const vmask plain = less(splat(specials->within2[v]), s.r2);
        specials->plain[v][i] = (int32_t)mask_bits(plain);
        u = where(plain, u);
        u2 = where(plain, u2);
    }
    if (law.split)
        add_short_pair(law, sums, s, u, p);
    else if (law.rough)
        add_rough_pair(sums, s, u, u2, p->mass);
    else
        add_pair(sums, s, u, p->mass);
}

/* Two bodies at a time, whose chains of instructions overlap. */
ALWAYS_INLINE void add_by_law(PairLaw law, const Points *restrict points, size_t count,
                              Specials *restrict specials, SinkLeaf *restrict leaf)
{
    const float factor = law.split || law.rough ? 1 : 1.5F;
    for (size_t i = 0; i < leaf->count; i += 2) {
        Sums first = {0}, second = {0};
        for (size_t v = 0; v < count; v++) {
            add_pairs(law, &points[v], leaf, specials, v, i, &first);
            add_pairs(law, &points[v], leaf, specials, v, i + 1, &second);
        }
        add_sums(&first, factor, specials, leaf, i);
        add_sums(&second, factor, specials, leaf, i + 1);
    }
}

/* Each law gets a loop of its own. */
ALWAYS_INLINE void add_plain(Kernel kernel, PairLaw law, const Points *points, size_t count,
                             Specials *specials, SinkLeaf *leaf)
{
    if (!law.split && (law.rough || ROUGH_BITS > 20))
        add_by_law((PairLaw){kernel, .rough = true}, points, count, specials, leaf);
    else if (!law.split)
        add_by_law((PairLaw){kernel, .rough = false}, points, count, specials, leaf);
    else if (law.tier == 0)
        add_by_law((PairLaw){kernel, law.split, .tier = 0}, points, count, specials, leaf);
    else if (law.tier == 1)
        add_by_law((PairLaw){kernel, law.split, .tier = 1}, points, count, specials, leaf);
    else if (law.tier == 2)
        add_by_law((PairLaw){kernel, law.split, .tier = 2}, points, count, specials, leaf);
    else
        add_by_law((PairLaw){kernel, law.split, .tier = FITTED_TIERS}, points, count, specials, leaf);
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

/* Where the lists reach to the cut-off, half of a leaf's sources are beyond it for any one of its bodies. */
ALWAYS_INLINE void add_within(PairLaw law, const Points *restrict points, size_t count,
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
            const Separation s = separation(law.kernel, p, leaf, i);
            add_short_pair(law, &sums, s, rough_inverse_root(s.r2), p);
        }
        add_sums(&sums, 1, NULL, leaf, i);
    }
}

ALWAYS_INLINE void add_culled(Kernel kernel, PairLaw law, const PointList *list, SinkLeaf *leaf)
{
    for (size_t first = 0; first < list->count; first += BOXES) {
        const size_t count = list->count - first < BOXES ? list->count - first : BOXES;
        if (law.tier == FITTED_TIERS)
            add_within((PairLaw){kernel, law.split, .tier = FITTED_TIERS}, list->points + first, count, leaf);
        else
            add_within((PairLaw){kernel, law.split, .tier = FITTED_TIERS - 1}, list->points + first, count,
                       leaf);
    }
}

void FOR_ISA(add_distant_pairs)(PairLaw law, const PointList *list, SinkLeaf *leaf)
{
    if (law.split && law.tier >= FITTED_TIERS - 1 && law.kernel == KERNEL_PLUMMER)
        add_culled(KERNEL_PLUMMER, law, list, leaf);
    else if (law.split && law.tier >= FITTED_TIERS - 1)
        add_culled(KERNEL_SPLINE, law, list, leaf);
    else if (law.kernel == KERNEL_PLUMMER)
        add_plain(KERNEL_PLUMMER, law, list->points, list->count, NULL, leaf);
    else
        add_plain(KERNEL_SPLINE, law, list->points, list->count, NULL, leaf);
}

/* Returns their u. */
ALWAYS_INLINE vfloat add_special_pairs(Kernel kernel, const Points *p, const SinkLeaf *leaf,
                                       Specials *specials, size_t v, size_t i)
{
    const Separation s = separation(KERNEL_SPLINE, p, leaf, i);
    const vmask same = less_equal(s.r2, splat(specials->same_within2[v]));
    const Points source = {s.x, s.y, s.z, p->mass, p->softening, p->softening2};
    specials->coincident[i] += where(same, p->mass);
    return add_softened_pair(kernel, &source, s.r2, ~(bits_mask((unsigned)specials->plain[v][i]) | same),
                             specials->field[i]);
}

/* The places v LEAF_SIZE + i of the vectors and bodies that have any. */
ALWAYS_INLINE size_t list_specials(const Specials *specials, size_t vectors, size_t bodies, int32_t *places)
{
    size_t count = 0;
    for (size_t v = 0; v < vectors; v++)
        for (size_t i = 0; i < bodies; i += LANES) {
            const vmask some =
                less_int((vint)load(&specials->plain[v][i]), (vint){0} + (int32_t)first_bits(LANES));
            const unsigned wanted = mask_bits(some) & first_bits(bodies - i);
            store(places + count, (vfloat)compress(lane_numbers() + (int32_t)(v * LEAF_SIZE + i), wanted));
            count += count_bits(wanted);
        }
    return count;
}

/* The special pairs are only noted at first: a branch would be mispredicted several times for every body. */
ALWAYS_INLINE bool add_close(Kernel kernel, PairLaw law, const PointList *list, const Sink *sink,
                             SinkLeaf *leaf)
{
    Specials specials;
    for (size_t i = 0; i < LEAF_SIZE; i++)
        specials.coincident[i] = splat(0);
    vfloat greatest_u = {0};
    for (size_t first = 0; first < list->count; first += BLOCK) {
        const Points *points = list->points + first;
        const size_t count = list->count - first < BLOCK ? list->count - first : BLOCK;
        for (size_t v = 0; v < count; v++) {
            specials.within2[v] = special_within2(kernel, points[v].softening2, sink);
            specials.same_within2[v] = coincident_within2(points[v].softening, sink);
        }
        add_plain(kernel, law, points, count, &specials, leaf);
        int32_t places[BLOCK * LEAF_SIZE + LANES];
        for (size_t n = 0, end = list_specials(&specials, count, leaf->count, places); n < end; n++) {
            const size_t v = (size_t)places[n] / LEAF_SIZE, i = (size_t)places[n] % LEAF_SIZE;
            greatest_u = maximum(add_special_pairs(kernel, &points[v], leaf, &specials, v, i), greatest_u);
        }
        for (size_t i = 0; i < leaf->count; i++) {
            const vfloat *field = specials.field[i];
            leaf->field[i] += sum_each(field[0], field[1], field[2], field[POTENTIAL]);
        }
    }
    for (size_t i = 0; i < LEAF_SIZE; i += 4) {
        const vfloat *lanes = specials.coincident + i;
        const float4 sums = sum_each(lanes[0], lanes[1], lanes[2], lanes[3]);
        memcpy(leaf->coincident + i, &sums, sizeof sums);
    }
    return !mask_bits(less(splat(1), greatest_u * sink->blur));
}

bool FOR_ISA(add_close_pairs)(PairLaw law, const PointList *list, const Sink *sink, SinkLeaf *leaf)
{
    return law.kernel == KERNEL_PLUMMER ? add_close(KERNEL_PLUMMER, law, list, sink, leaf)
                                        : add_close(KERNEL_SPLINE, law, list, sink, leaf);
}
