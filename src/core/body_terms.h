/* What one body adds to the sums that the exact motion conserves, on the CPU and on a GPU. */
#pragma once

#include "core/compensated.h"

enum {
    TERM_MASS,
    TERM_KINETIC,
    TERM_POTENTIAL,
    TERM_MOMENTUM,
    TERM_SPIN = TERM_MOMENTUM + 3,
    TERM_MOMENT = TERM_SPIN + 3,
    TERM_COUNT = TERM_MOMENT + 3
};

typedef struct {
    Compensated term[TERM_COUNT];
} TermSums;

static inline void add_body_terms(real mass, const real x[3], const real v[3], real potential,
                                  real sums[TERM_COUNT])
{
    real p[3];
    for (int k = 0; k < 3; k++) {
        p[k] = mass * v[k];
        sums[TERM_KINETIC] += p[k] * v[k] / 2;
        sums[TERM_MOMENTUM + k] += p[k];
        sums[TERM_MOMENT + k] += mass * x[k];
    }
    for (int k = 0; k < 3; k++)
        sums[TERM_SPIN + k] += x[(k + 1) % 3] * p[(k + 2) % 3] - x[(k + 2) % 3] * p[(k + 1) % 3];
    sums[TERM_POTENTIAL] += mass * potential / 2;
    sums[TERM_MASS] += mass;
}

static inline void add_terms(TermSums *sums, const real terms[TERM_COUNT])
{
    for (int t = 0; t < TERM_COUNT; t++)
        sums->term[t] = compensated_add(sums->term[t], terms[t]);
}
