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

/* Sources are made ready a few at a time: a short loop overlaps their cache misses and their
 * chains of dependent instructions, as a long one cannot. */
enum { READY_VECTORS = 8, READY_RAYS = ORDER > (int)ORDER_MONOPOLE ? 32 : 1 };

ALWAYS_INLINE bool is_reached(Kernel kernel, vfloat r2, vfloat softening)
{
    return kernel == KERNEL_SPLINE && mask_bits(within_spline(r2, softening));
}

/* Or the compiler copies all the sums to other memory and back. */
ALWAYS_INLINE void keep_in_memory(const vfloat *sums) { __asm__("" : : "r"(sums) : "memory"); }

static void add_nodes(const Forest *forest, const Method *method, const SourceList *nodes, const Sink *sink,
                      vfloat *restrict sums)
{
    const Kernel kernel = method->kernel;
    const bool split = method->split.scale > 0;
    vfloat newton[ORDER + 1];
    newton_derivatives(ORDER, newton);
    const SourceList list = *nodes;
    for (size_t head = 0; head < list.count;) {
        ReadySource ready[READY_VECTORS];
        bool reached[READY_VECTORS];
        size_t count = 0;
        for (; head < list.count && count < READY_VECTORS; head += LANES, count++) {
            const Sources sources = load_sources(list, head);
            const Nodes s = nodes_of(&sources);
            gather_columns(forest->moments, STRIDE, source_ids(list) + head, STRIDE, ready[count].moments);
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
            keep_in_memory(sums);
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
        keep_in_memory(sums);
        p2l(p->x * u, p->y * u, p->z * u, g, p->mass * u, p->mass * u * u, sink->radius * u, sums);
    }
}

static void add_to_local(const Forest *forest, const Method *method, const SourceList *nodes,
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

/* In M2P the lanes hold bodies, so that moments are read where they lie. */
ALWAYS_INLINE void apply_source(Tier tier, const float *row, float mass, float radius, const Ray *ray,
                                const vfloat *g, vfloat *restrict field)
{
    vfloat moments[STRIDE + 1], coefficients[M2P_TERMS + 1];
#pragma GCC unroll 128
    for (int m = 0; m < MOMENT_TERMS; m++)
        moments[m] = splat(row[m]);
    m2p_prepare(moments, coefficients);
    const vfloat potential = mass * ray->u, force = potential * ray->u, size = radius * ray->u;
    if (tier == TIER_FULL)
        m2p(ray->x, ray->y, ray->z, g, potential, force, size, coefficients, field);
    else
        m2p_quadrupole(ray->x, ray->y, ray->z, g, potential, force, size, coefficients, field);
}

/* `split` may be NULL. */
ALWAYS_INLINE void apply_sources(Tier tier, const RangeSplit *split, Kernel kernel, bool reached,
                                 const float *moments, SourceList list, const vfloat body[3],
                                 vfloat *restrict field)
{
    const int order = tier == TIER_FULL ? DERIVATIVES : 3;
    vfloat newton[ORDER + 1];
    newton_derivatives(order, newton);
    for (size_t first = 0; first < list.count; first += READY_RAYS) {
        const size_t end = first + READY_RAYS < list.count ? first + READY_RAYS : list.count;
        Ray rays[READY_RAYS];
        for (size_t n = first; n < end; n++) {
            const vfloat x = source_column(list, SOURCE_X)[n] - body[0],
                         y = source_column(list, SOURCE_Y)[n] - body[1],
                         z = source_column(list, SOURCE_Z)[n] - body[2],
                         softening = splat(source_column(list, SOURCE_SOFTENING)[n]);
            __builtin_prefetch(moments + source_ids(list)[n] * (size_t)STRIDE);
            if (split)
                cast_short_ray(split, kernel, reached, order, x, y, z, softening, &rays[n - first]);
            else
                cast_ray(kernel, reached, order, x, y, z, softening, &rays[n - first]);
        }
        for (size_t n = first; n < end; n++)
            apply_source(tier, moments + source_ids(list)[n] * (size_t)STRIDE,
                         source_column(list, SOURCE_MASS)[n], source_column(list, SOURCE_RADIUS)[n],
                         &rays[n - first], reached || split ? rays[n - first].g : newton, field);
    }
}

ALWAYS_INLINE void apply_tier(Tier tier, const Forest *forest, const Method *method,
                              const MultipoleList *multipoles, const vfloat body[3], vfloat *field)
{
    const SourceList list = multipoles->nodes;
    const bool reached = multipoles->reached;
    const float *moments = forest->moments;
    if (method->split.scale > 0)
        apply_sources(tier, &method->split, method->kernel, reached, moments, list, body, field);
    else if (method->kernel == KERNEL_PLUMMER)
        apply_sources(tier, NULL, KERNEL_PLUMMER, false, moments, list, body, field);
    else if (reached)
        apply_sources(tier, NULL, KERNEL_SPLINE, true, moments, list, body, field);
    else
        apply_sources(tier, NULL, KERNEL_SPLINE, false, moments, list, body, field);
}

static void apply_multipoles(const Forest *forest, const Method *method,
                             const MultipoleList lists[TIER_COUNT], SinkLeaf *leaf)
{
    for (size_t v = 0; v * LANES < leaf->count; v++) {
        vfloat body[3], field[FIELD_SIZE] = {0};
        load_body_vector(leaf, v, body);
        if (ORDER == (int)ORDER_OF_TWO_TIERS)
            apply_tier(TIER_QUADRUPOLE, forest, method, &lists[TIER_QUADRUPOLE], body, field);
        apply_tier(TIER_FULL, forest, method, &lists[TIER_FULL], body, field);
        for (int k = 0; k < FIELD_SIZE; k++)
            leaf->field[v][k] = field[k];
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
    .m2p_cost = {QUADRUPOLE_COST, M2P_COST},
};
