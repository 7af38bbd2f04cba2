/* How forces are approximated: the same on every rank, since they exchange nodes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "core/settings.h"
#include "tree/split.h"

enum { ORDER_MONOPOLE = 1, ORDER_HIGHEST = 7 };

/* Only here does M2P cut some series at the quadrupole: higher orders would gain little, and spoil
 * potentials. */
enum { ORDER_OF_TWO_TIERS = 5 };

/* A local expansion of order p takes multipoles of degree up to p - 2, whose error falls as this power. */
static inline int source_order(int order) { return order > 3 ? order - 1 : 2; }

/* The spline is Newtonian from this many softening lengths outwards. */
#define SPLINE_REACH 2.8

typedef struct {
    Kernel kernel;
    int order;
    bool barnes_hut;  /* no local expansions, and distances that ignore softening */
    float theta;      /* no node is used whole at a wider angle */
    double tolerance; /* the error allowed to one interaction, over the sink's force scale; may be infinite */
    float rounding;   /* the relative error that rounding of coordinates may cause */
    float body_mass;  /* roughly the mean, in the solver's units */

    /* The solver's units: powers of two that multiply the user's values. G is 1. */
    double length_scale, mass_scale;
    double acceleration_unit; /* converts back */

    RangeSplit split;
} Method;

/* NULL where the trees supply all of gravity. */
static inline const RangeSplit *split_of(const Method *method)
{
    return method->split.scale > 0 ? &method->split : NULL;
}

/* A positive double cut to 16 bits: it keeps its range and its order, and is up to 3% smaller. */
typedef uint16_t Coarse;

static inline Coarse coarse_from(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (Coarse)(bits >> 47);
}

static inline double coarse_value(Coarse coarse)
{
    const uint64_t bits = (uint64_t)coarse << 47;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The error, in the solver's units, that one interaction may add to a body of this force scale. */
static inline float error_limit(const Method *method, Coarse force_scale)
{
    const double limit = coarse_value(force_scale) * (method->tolerance / method->acceleration_unit);
    return limit < 1e37 ? (float)limit : 1e37F; /* zero times infinity is no limit either */
}
