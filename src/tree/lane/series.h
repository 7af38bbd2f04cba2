/* The generated operators of one order, which the include path selects, applied to nodes and sinks. */
#pragma once

#include "tree/lane/parties.h"
#include "tree/lane/radial.h"

#include "operators.h"

enum { STRIDE = (MOMENT_TERMS + 3) / 4 * 4, LOCAL_STRIDE = (LOCAL_TERMS + 3) / 4 * 4 };

/* The g[k] that M2P needs. */
enum { DERIVATIVES = ORDER > 3 ? ORDER - 1 : 1 };

/* Prices in body pairs. The number of terms predicts the measured times to about 20%. */
#define M2L_COST (12 + 0.3F * ORDER * LOCAL_TERMS)
#define P2L_COST (0.4F * LOCAL_TERMS)
#define M2P_COST (2 + 0.4F * M2P_TERMS)
#define QUADRUPOLE_COST (2 + 0.4F * QUADRUPOLE_TERMS)

static inline void merge_moments(const Forest *forest, size_t node)
{
    const Node *parent = &forest->nodes[node];
    const float per_length = inverse_or_zero((float)parent->radius), per_mass = inverse_or_zero(parent->mass);
    float sums[STRIDE + 1] = {0};
    for (size_t c = (size_t)parent->child; c < (size_t)parent->child + 2; c++) {
        const Node *child = &forest->nodes[c];
        m2m((float)(child->centre[0] - parent->centre[0]) * per_length,
            (float)(child->centre[1] - parent->centre[1]) * per_length,
            (float)(child->centre[2] - parent->centre[2]) * per_length, child->mass * per_mass,
            (float)child->radius * per_length, forest->moments + c * STRIDE, sums);
    }
    memcpy(forest->moments + node * STRIDE, sums, STRIDE * sizeof *sums);
}

typedef struct {
    vfloat x, y, z, u;
    vfloat g[ORDER + 1]; /* only where the spline reaches */
} Ray;

ALWAYS_INLINE void cast_ray(Kernel kernel, bool reached, int order, vfloat x, vfloat y, vfloat z,
                            vfloat softening, Ray *ray)
{
    vfloat unused[ORDER + 1];
    ray->u = radial(kernel, reached, order, norm2(x, y, z), softening, reached ? ray->g : unused);
    ray->x = x * ray->u;
    ray->y = y * ray->u;
    ray->z = z * ray->u;
}

/* The same for the short range of a split. It always fills g. */
ALWAYS_INLINE void cast_short_ray(const RangeSplit *split, Kernel kernel, bool reached, int order, vfloat x,
                                  vfloat y, vfloat z, vfloat softening, Ray *ray)
{
    newton_derivatives(order, ray->g);
    cast_ray(kernel, reached, order, x, y, z, softening, ray);
    keep_short_range(split, order, norm2(x, y, z), ray->u, ray->g);
}

typedef struct {
    Ray ray;
    vfloat mass, radius, moments[STRIDE + 1];
} ReadySource;

ALWAYS_INLINE void add_source(const ReadySource *source, const vfloat *g, float sink_radius, vfloat *sums)
{
    const Ray *ray = &source->ray;
    const vfloat potential = source->mass * ray->u;
    m2l(ray->x, ray->y, ray->z, g, potential, potential * ray->u, sink_radius * ray->u,
        source->radius * ray->u, source->moments, sums);
}

ALWAYS_INLINE void inherit_local(const Sink *parent, const float *from, const Sink *child, float *to)
{
    const float per_length = inverse_or_zero(parent->radius);
    l2l((float)(parent->centre[0] - child->centre[0]) * per_length,
        (float)(parent->centre[1] - child->centre[1]) * per_length,
        (float)(parent->centre[2] - child->centre[2]) * per_length, parent->radius,
        child->radius * per_length, from, to);
    for (int n = LOCAL_TERMS; n < LOCAL_STRIDE; n++)
        to[n] = 0;
}

ALWAYS_INLINE void local_field(const Sink *sink, const float *local, const vfloat offset[3], vfloat field[4])
{
    const float towards_centre = -inverse_or_zero(sink->radius);
    l2p(offset[0] * towards_centre, offset[1] * towards_centre, offset[2] * towards_centre, sink->radius,
        local, field);
}
