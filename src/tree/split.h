/* Where a mesh supplies the long range of gravity, erf(a r) / r, the trees subtract it from the softened law,
 * and take nothing from beyond a cut-off. With t = (a r)^2, its derivatives (1/r d/dr)^k are Boys' functions
 * F_k(t), times (2 / sqrt(pi)) a (-2 a^2)^k. They are smooth in t, so polynomials stand for them. */
#pragma once

#include <stdbool.h>

/* Pairs take the polynomials of the lowest of these degrees that reaches all of them. In the tier beyond,
 * they take the series of the expansions. */
enum { FITTED_TIERS = 3, HIGHEST_PAIR_DEGREE = 9 };
static inline int pair_degree(int tier) { return tier == 0 ? 2 : tier == 1 ? 5 : HIGHEST_PAIR_DEGREE; }

/* The potential is smoother, and its errors do not add up. */
static inline int pair_potential_degree(int tier) { return pair_degree(tier) - tier; }

enum { DECAY_DEGREE = 8, DECAY_SQUARINGS = 3, SERIES_DEGREE = 13, SERIES_FROM = 7 };

/* Each polynomial is in 2 t / reach - 1. */
typedef struct {
    float reach;
    float potential[HIGHEST_PAIR_DEGREE + 1], force[HIGHEST_PAIR_DEGREE + 1]; /* over a, and over a^3 */
} PairFit;

typedef struct {
    float scale;  /* a, in the solver's units; 0 where the trees supply all of gravity */
    float cutoff; /* a distance; no less than the spline's reach */

    double extent, error;            /* as given to split_fit */
    float reach;                     /* t at the cut-off */
    float decay[DECAY_DEGREE + 1];   /* (2 / sqrt(pi)) exp(-t), before it is squared so many times */
    float series[SERIES_DEGREE + 1]; /* exp(t) F_k(t) 2^k / (2k - 1)!!, for k = SERIES_FROM */
    PairFit pairs[FITTED_TIERS];

    /* In a periodic box, the sources are repeated at every multiple of `period`; otherwise that is 0.
     * They need not lie within one period, but do lie between `low` and `high`. */
    double period, low[3], high[3];
} RangeSplit;

/* Fills the polynomials, for a cut-off at a r = `extent`. Pairs err by under `error` of Newton's force.
 * It does nothing if they are there already. */
void split_fit(RangeSplit *split, double extent, double error);

/* The share of Newton's force that the short range still has at a r = `extent`. */
double split_remainder(double extent);

static inline int split_pair_tier(const RangeSplit *split, float distance)
{
    const float t = distance * split->scale * distance * split->scale;
    int tier = 0;
    while (tier < FITTED_TIERS && split->pairs[tier].reach < t && split->pairs[tier].reach < split->reach)
        tier++;
    return tier;
}

/* The same for the real-space half of an Ewald sum, which ends at half of the period. */
enum { EWALD_DEGREE = 28 };

typedef struct {
    double period, scale;
    double near; /* sources within this distance count towards a target's pull */
    double potential[EWALD_DEGREE + 1], force[EWALD_DEGREE + 1];
} EwaldSplit;

EwaldSplit split_for_ewald(double period, double extent, double near);
