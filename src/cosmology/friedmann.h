/* The expansion of a universe of matter, curvature and a cosmological constant, and the growth of small
 * perturbations in it. It has no radiation. */
#pragma once

#include "core/expansion.h"
#include "core/units.h"

/* Without a cap on the softening. */
Expansion friedmann_expansion(double omega_matter, double omega_lambda, Units units);

/* Whether it expands without a halt from a big bang to the scale factor a. */
bool friedmann_reaches(const Expansion *expansion, double a);

/* The growing modes of the first and second order, which start as a and -3/7 a^2. */
typedef struct {
    double factor[2];
    double rate[2]; /* d ln factor / d ln a */
} Growth;

Growth friedmann_growth(const Expansion *expansion, double a);
