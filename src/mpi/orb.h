/* Orthogonal recursive bisection (Salmon 1991): ranks [first, end) divide at the middle one,
 * and their bodies at the matching fraction of the weight. Domains affect speed, never forces. */
#pragma once

#include <math.h>

#include "core/bodies.h"
#include "core/error.h"
#include "core/settings.h"

typedef struct {
    double low[3], high[3];
} Box;

static inline double box_extent(const Box *box)
{
    return fmax(box->high[0] - box->low[0], fmax(box->high[1] - box->low[1], box->high[2] - box->low[2]));
}

/* A rank's work in body pairs. Besides its interactions, each active body costs about this much in sifting
 * their sources. */
#define ACTIVE_BODY_PRICE 1200
static inline double orb_load(double interactions, double active)
{
    return interactions + ACTIVE_BODY_PRICE * active;
}

typedef struct {
    int axis; /* 3 for a sphere; -1 before the first decomposition */
    double position;
    double tie_share; /* of the bodies exactly on the cut, the fraction that counts as below it */
} OrbCut;

typedef struct {
    OrbCut *cuts;   /* cuts[r] lies just below rank r */
    int even_level; /* when drawn, they shared out the load of each substep up to this level; or -1 */
} Orb;

Orb orb_create(void);
void orb_free(Orb *orb);

/* Collective: moves the cuts, and the bodies to their domains. `bounds` holds all bodies of all ranks.
 * By interactions, a body weighs its load times the weight of its step level. */
bool orb_balance(Orb *orb, Bodies *bodies, Balance balance, const float *cost, const Box *bounds,
                 Error *error);
