/* A fixed background's field at one place, which the processor and a GPU share. The potentials are those of
 * Binney & Tremaine (2008), sections 2.2.2 and 2.3.1. */
#pragma once

#include "core/background_settings.h"
#include "core/vector.h"

typedef struct {
    double acceleration[3], potential;
} BackgroundField;

/* For G M = 1. The acceleration is -pull times the offset from the centre, with z stretched
 * by `flattening`. */
typedef struct {
    double potential, pull, flattening;
} UnitField;

/* The series is for where the two terms cancel. */
static inline double nfw_mass_within(double x)
{
    return x < 1e-4 ? x * x * (0.5 - x * (2.0 / 3 - 0.75 * x)) : log1p(x) - x / (1 + x);
}

static inline UnitField nfw_field(const BackgroundTerm *term, double r)
{
    const double x = r / term->radius, whole = nfw_mass_within(term->concentration);
    if (r == 0)
        return (UnitField){-1 / (term->radius * whole), 0, 1};
    return (UnitField){-log1p(x) / (r * whole), nfw_mass_within(x) / (whole * r * r * r), 1};
}

/* A body at the very centre of a point mass is taken to be part of it. */
static inline UnitField softened_point(double squared, double flattening)
{
    const double inverse = squared > 0 ? 1 / sqrt(squared) : 0;
    return (UnitField){-inverse, inverse * inverse * inverse, flattening};
}

static inline UnitField unit_field(const BackgroundTerm *term, const double *x)
{
    const double squared = vector_dot(x, x), a = term->radius;
    switch (term->model) {
    case BACKGROUND_POINT:
        return softened_point(squared, 1);
    case BACKGROUND_PLUMMER:
        return softened_point(squared + a * a, 1);
    case BACKGROUND_HERNQUIST: {
        const double r = sqrt(squared);
        return (UnitField){-1 / (r + a), r > 0 ? 1 / (r * (r + a) * (r + a)) : 0, 1};
    }
    case BACKGROUND_NFW:
        return nfw_field(term, sqrt(squared));
    case BACKGROUND_MIYAMOTO_NAGAI:
        break;
    }
    const double above = sqrt(x[2] * x[2] + term->height * term->height);
    return softened_point(x[0] * x[0] + x[1] * x[1] + (a + above) * (a + above), 1 + a / above);
}

/* `constant` is G. */
static inline BackgroundField sum_background(BackgroundSettings background, double constant,
                                             const double position[3])
{
    BackgroundField field = {{0, 0, 0}, 0};
    for (size_t t = 0; t < background.count; t++) {
        const BackgroundTerm *term = &background.terms[t];
        const double x[3] = {position[0] - term->position[0], position[1] - term->position[1],
                             position[2] - term->position[2]};
        const UnitField unit = unit_field(term, x);
        const double strength = constant * term->mass;
        field.potential += strength * unit.potential;
        for (int k = 0; k < 3; k++)
            field.acceleration[k] -= strength * unit.pull * x[k] * (k == 2 ? unit.flattening : 1);
    }
    return field;
}
