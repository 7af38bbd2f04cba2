#include "tree/vector/expansions.h"

#include "tree/lane/series.h"

static void leaf_moments(const Node *leaf, const Points *points, size_t count, float *moments)
{
    const float per_length = inverse_or_zero((float)leaf->radius), per_mass = inverse_or_zero(leaf->mass);
    vfloat sums[STRIDE + 1] = {0};
    for (const Points *p = points; p < points + count; p++)
        p2m(p->x * per_length, p->y * per_length, p->z * per_length, p->mass * per_mass, sums);
#pragma GCC unroll 16
    for (int m = 0; m < STRIDE; m += 4) {
        const float4 quad = sum_each(sums[m], sums[m + 1], sums[m + 2], sums[m + 3]);
        memcpy(moments + m, &quad, sizeof quad);
    }
}

/* One vector of a list, with its moments. Lanes past the end are massless. */
ALWAYS_INLINE Nodes load_sources(const Forest *forest, const NodeList *list, size_t head, const Sink *sink,
                                 vfloat *moments)
{
    Nodes sources = load_nodes(forest->nodes, list->id + head, sink);
    sources.mass = where(first_lanes(list->count - head), sources.mass);
#pragma GCC unroll 16
    for (int m = 0; m < STRIDE; m += 4)
        gather_columns(forest->moments + m, STRIDE, list->id + head, moments + m);
    return sources;
}

/* Vectors of sources are made ready a few at a time: a short loop overlaps their cache misses and their
 * chains of dependent instructions, as a long one cannot. */
enum { READY_VECTORS = 8 };

ALWAYS_INLINE bool is_reached(Kernel kernel, vfloat r2, vfloat softening)
{
    return kernel == KERNEL_SPLINE && mask_bits(within_spline(r2, softening));
}

static void add_nodes(const Forest *forest, const Method *method, const NodeList *nodes, const Sink *sink,
                      vfloat *restrict sums)
{
    const Kernel kernel = method->kernel;
    const bool split = method->split.scale > 0;
    vfloat newton[ORDER + 1];
    newton_derivatives(ORDER, newton);
    for (size_t head = 0; head < nodes->count;) {
        ReadySource ready[READY_VECTORS];
        bool reached[READY_VECTORS];
        size_t count = 0;
        for (; head < nodes->count && count < READY_VECTORS; head += LANES, count++) {
            const Nodes s = load_sources(forest, nodes, head, sink, ready[count].moments);
            reached[count] = is_reached(kernel, norm2(s.x, s.y, s.z), s.softening);
            if (split)
                cast_short_ray(&method->split, kernel, reached[count], ORDER, s.x, s.y, s.z, s.softening,
                               &ready[count].ray);
            else
                cast_ray(kernel, reached[count], ORDER, s.x, s.y, s.z, s.softening, &ready[count].ray);
            ready[count].mass = s.mass;
            ready[count].radius = s.radius;
        }
        for (size_t v = 0; v < count; v++) {
            __asm__(""
                    :
                    : "r"(sums)
                    : "memory"); /* or the compiler copies all the sums to other memory and back */
            if (reached[v] || split)
                add_source(&ready[v], ready[v].ray.g, sink->radius, sums);
            else
                add_source(&ready[v], newton, sink->radius, sums);
        }
    }
}

static void add_points(const Method *method, const PointList *points, const Sink *sink, vfloat *restrict sums)
{
    const Kernel kernel = method->kernel;
    for (const Points *p = points->points; p < points->points + points->count; p++) {
        const vfloat r2 = norm2(p->x, p->y, p->z), softening = splat(p->softening);
        vfloat g[ORDER + 1];
        const vfloat u = radial(kernel, is_reached(kernel, r2, softening), ORDER, r2, softening, g);
        if (method->split.scale > 0)
            keep_short_range(&method->split, ORDER, r2, u, g);
        p2l(p->x * u, p->y * u, p->z * u, g, p->mass * u, p->mass * u * u, sink->radius * u, sums);
    }
}

static void add_to_local(const Forest *forest, const Method *method, const NodeList *nodes,
                         const PointList *points, const Sink *sink, Local *local)
{
    vfloat partial[SUM_TERMS], sums[LOCAL_STRIDE];
#pragma GCC unroll 256
    for (int n = 0; n < SUM_TERMS; n++)
        partial[n] = splat(0);
    add_nodes(forest, method, nodes, sink, partial);
    add_points(method, points, sink, partial);
    sums_to_local(partial, sums);
    for (int n = LOCAL_TERMS; n < LOCAL_STRIDE; n++)
        sums[n] = splat(0);
#pragma GCC unroll 32
    for (int n = 0; n < LOCAL_STRIDE; n += 4) {
        float4 quad;
        memcpy(&quad, local->term + n, sizeof quad);
        quad += sum_each(sums[n], sums[n + 1], sums[n + 2], sums[n + 3]);
        memcpy(local->term + n, &quad, sizeof quad);
    }
}

static void shift_local(const Sink *parent, const Local *from, const Sink *child, Local *to)
{
    inherit_local(parent, from->term, child, to->term);
}

static void evaluate_local(const Sink *sink, const Local *local, const vfloat offset[3], vfloat field[4])
{
    local_field(sink, local->term, offset, field);
}

/* `split` may be NULL. */
ALWAYS_INLINE void apply_sources(const RangeSplit *split, Kernel kernel, bool reached, const Nodes *s,
                                 const vfloat *coefficients, SinkLeaf *leaf)
{
    const size_t count = leaf->count;
    Ray rays[LEAF_SIZE];
    for (size_t i = 0; i < count; i++) {
        const vfloat x = s->x - leaf->x[i], y = s->y - leaf->y[i], z = s->z - leaf->z[i];
        if (split)
            cast_short_ray(split, kernel, reached, DERIVATIVES, x, y, z, s->softening, &rays[i]);
        else
            cast_ray(kernel, reached, DERIVATIVES, x, y, z, s->softening, &rays[i]);
    }
    vfloat newton[ORDER + 1];
    newton_derivatives(DERIVATIVES, newton);
    for (size_t i = 0; i < count; i++) {
        const Ray *ray = &rays[i];
        const vfloat potential = s->mass * ray->u;
        m2p(ray->x, ray->y, ray->z, reached || split ? ray->g : newton, potential, potential * ray->u,
            s->radius * ray->u, coefficients, leaf->field[i]);
    }
}

static void apply_multipoles(const Forest *forest, const Method *method, const NodeList *nodes,
                             const Sink *sink, SinkLeaf *leaf)
{
    const Kernel kernel = method->kernel;
    for (size_t head = 0; head < nodes->count; head += LANES) {
        vfloat moments[STRIDE + 1], coefficients[M2P_TERMS + 1];
        const Nodes s = load_sources(forest, nodes, head, sink, moments);
        m2p_prepare(moments, coefficients);
        const vfloat gap = maximum(square_root(norm2(s.x, s.y, s.z)) - sink->radius, splat(0));
        if (method->split.scale > 0)
            apply_sources(&method->split, kernel, is_reached(kernel, gap * gap, s.softening), &s,
                          coefficients, leaf);
        else if (kernel == KERNEL_PLUMMER)
            apply_sources(NULL, KERNEL_PLUMMER, false, &s, coefficients, leaf);
        else if (is_reached(kernel, gap * gap, s.softening))
            apply_sources(NULL, KERNEL_SPLINE, true, &s, coefficients, leaf);
        else
            apply_sources(NULL, KERNEL_SPLINE, false, &s, coefficients, leaf);
    }
}

const Expansions FOR_ORDER(expansions) = {
    .p2m = leaf_moments,
    .m2m = merge_moments,
    .add_to_local = add_to_local,
    .l2l = shift_local,
    .l2p = evaluate_local,
    .m2p = apply_multipoles,
    .m2l_cost = M2L_COST,
    .p2l_cost = P2L_COST,
    .m2p_cost = M2P_COST,
};
