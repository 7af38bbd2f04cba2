/* What time stepping needs to know of an expanding universe. cosmology/friedmann.h makes one. */
#pragma once

#include <math.h>
#include <stdbool.h>

#include "core/bodies.h"

typedef struct Expansion Expansion;
struct Expansion {
    double omega_matter, omega_lambda; /* curvature makes up the rest */
    double hubble_today;               /* in the simulation's units */
    double softening_cap[TYPE_COUNT];  /* physical lengths; 0 for none */

    /* Of dt / a^power, from the scale factor a on until ln a has changed by `span`. */
    double (*integral)(const Expansion *expansion, int power, double a, double span);
};

static inline double expansion_hubble(const Expansion *expansion, double a)
{
    const double curvature = 1 - expansion->omega_matter - expansion->omega_lambda;
    return expansion->hubble_today *
           sqrt((expansion->omega_matter / a + curvature) / (a * a) + expansion->omega_lambda);
}

/* Shortens comoving lengths to the cap at the scale factor a, and says whether any was longer. */
static inline bool expansion_cap_softening(const Expansion *expansion, double a, double lengths[TYPE_COUNT])
{
    bool capped = false;
    for (int type = 0; type < TYPE_COUNT; type++)
        if (expansion->softening_cap[type] > 0 && lengths[type] > expansion->softening_cap[type] / a) {
            lengths[type] = expansion->softening_cap[type] / a;
            capped = true;
        }
    return capped;
}

/* In a comoving run, a time is a scale factor, and a length of time is a difference in ln a. */
static inline double time_after(bool comoving, double time, double span)
{
    return comoving ? time * exp(span) : time + span;
}

static inline double time_between(bool comoving, double from, double to)
{
    return comoving ? log(to / from) : to - from;
}

/* For messages. */
static inline const char *time_symbol(bool comoving) { return comoving ? "a" : "t"; }
