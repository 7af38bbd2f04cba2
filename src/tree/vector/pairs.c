#include "tree/vector/pairs.h"

#include "tree/vector/radial.h"

/* Sums of Newton's or Plummer's law. One Newton step on the rough inverse root u is folded into them:
 * with c = 5/3 - r^2 u^2, the true u^3 is 3/2 c u^3 and the true u is (c/2 + 2/3) u. */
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
    const vfloat u2 = u * u, c = 5.0F / 3 - s.r2 * u2, mu = mass * u, f = mu * u2 * c;
    sums->x += f * s.x;
    sums->y += f * s.y;
    sums->z += f * s.z;
    sums->potential += mu * (c + 4.0F / 3);
}

ALWAYS_INLINE void add_sums(vfloat *field, const Sums *sums)
{
    field[0] += 1.5F * sums->x;
    field[1] += 1.5F * sums->y;
    field[2] += 1.5F * sums->z;
    field[POTENTIAL] += 0.5F * sums->potential;
}

/* Two bodies at a time, whose chains of instructions overlap. */
ALWAYS_INLINE void add_distant(Kernel kernel, const PointList *list, SinkLeaf *leaf)
{
    for (size_t i = 0; i < leaf->count; i += 2) {
        Sums first = {0}, second = {0};
        for (const Points *p = list->points, *end = p + list->count; p < end; p++) {
            const Separation a = separation(kernel, p, leaf, i), b = separation(kernel, p, leaf, i + 1);
            const vfloat u_a = rough_inverse_root(a.r2), u_b = rough_inverse_root(b.r2);
            add_pair(&first, a, u_a, p->mass);
            add_pair(&second, b, u_b, p->mass);
        }
        add_sums(leaf->field[i], &first);
        add_sums(leaf->field[i + 1], &second);
    }
}

void FOR_ISA(add_distant_pairs)(Kernel kernel, const PointList *list, SinkLeaf *leaf)
{
    if (kernel == KERNEL_PLUMMER)
        add_distant(KERNEL_PLUMMER, list, leaf);
    else
        add_distant(KERNEL_SPLINE, list, leaf);
}

/* Returns the lanes that are blurred. */
ALWAYS_INLINE unsigned add_special_pairs(Kernel kernel, const Points *p, vmask lanes, const Sink *sink,
                                         SinkLeaf *leaf, size_t i)
{
    const Separation s = separation(KERNEL_SPLINE, p, leaf, i);
    const vmask same = less_equal(s.r2, splat(p->softening <= sink->softening ? 0 : -1));
    vfloat g[ORDER_HIGHEST + 1], *field = leaf->field[i];
    const vfloat u =
        where(lanes & ~same, radial(kernel, kernel == KERNEL_SPLINE, 1, s.r2, splat(p->softening), g));
    const vfloat mu = p->mass * u, f = g[1] * mu * (u * u);
    field[0] -= f * s.x;
    field[1] -= f * s.y;
    field[2] -= f * s.z;
    field[POTENTIAL] += g[0] * mu;
    leaf->coincident[i] += sum_lanes(where(same, p->mass));
    return mask_bits(less(splat(1), u * sink->blur));
}

/* The special pairs are only noted at first: a branch would be mispredicted several times for every body. */
ALWAYS_INLINE bool add_close(Kernel kernel, const PointList *list, const Sink *sink, SinkLeaf *leaf)
{
    enum { BLOCK = 32 };
    unsigned blurred = 0;
    for (size_t first = 0; first < list->count; first += BLOCK) {
        const Points *points = list->points + first;
        const size_t count = list->count - first < BLOCK ? list->count - first : BLOCK;
        int32_t special[LEAF_SIZE * BLOCK + LANES];
        float special2[BLOCK]; /* within it, a pair is reached by the spline, blurred, or at one position */
        for (size_t v = 0; v < count; v++)
            special2[v] = larger(points[v].softening2 * (kernel == KERNEL_SPLINE ? 4 * SPLINE_CORE2 : 1),
                                 sink->blur * sink->blur);
        for (size_t i = 0; i < leaf->count; i++) {
            Sums sums = {0};
            for (size_t v = 0; v < count; v++) {
                const Separation s = separation(kernel, &points[v], leaf, i);
                const vmask near = less_equal(s.r2, splat(special2[v]));
                special[i * count + v] = (int32_t)(mask_bits(near) | (i * BLOCK + v) << 16);
                add_pair(&sums, s, where(~near, rough_inverse_root(s.r2)), points[v].mass);
            }
            add_sums(leaf->field[i], &sums);
        }
        size_t special_count = 0;
        for (size_t n = 0, end = leaf->count * count; n < end; n += LANES) {
            const vint notes = (vint)load(special + n);
            const unsigned any = mask_bits(less_int((vint){0}, notes & 0xffff)) & first_bits(end - n);
            store(special + special_count, (vfloat)compress(notes, any));
            special_count += count_bits(any);
        }
        for (size_t n = 0; n < special_count; n++) {
            const unsigned note = (unsigned)special[n];
            blurred |= add_special_pairs(kernel, &points[(note >> 16) % BLOCK], bits_mask(note & 0xffff),
                                         sink, leaf, (note >> 16) / BLOCK);
        }
    }
    return !blurred;
}

bool FOR_ISA(add_close_pairs)(Kernel kernel, const PointList *list, const Sink *sink, SinkLeaf *leaf)
{
    return kernel == KERNEL_PLUMMER ? add_close(KERNEL_PLUMMER, list, sink, leaf)
                                    : add_close(KERNEL_SPLINE, list, sink, leaf);
}
