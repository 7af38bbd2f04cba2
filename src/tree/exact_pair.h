#pragma once

#include "spline.h"
#include "tree/exact.h"
#include "tree/method.h"

/* Adds body j, at any distance. `softening` is that of the pair. */
static inline void exact_add_pair(real *const position[3], const double *mass, size_t j, real softening,
                                  Kernel kernel, const Target *target, ExactSum *sum)
{
    real offset[3], r2 = 0;
    for (int k = 0; k < 3; k++) {
        offset[k] = position[k][j] - target->position[k];
        r2 += offset[k] * offset[k];
    }
    if (r2 == 0 && softening <= target->softening) {
        sum->coincident += mass[j];
        return;
    }
    const real r = real_sqrt(r2), reach = SPLINE_REACH * softening;
    real u = 1 / (kernel == KERNEL_PLUMMER ? real_sqrt(r2 + softening * softening) : r), g0 = 1, g1 = -1;
    if (kernel == KERNEL_SPLINE && r < reach / 2) {
        u = 2 / reach;
        g0 = SPLINE_INNER_0(real, r * u, 0);
        g1 = SPLINE_INNER_1(real, r * u, 0);
    } else if (kernel == KERNEL_SPLINE && r < reach) {
        g0 = SPLINE_OUTER_0(real, 1 - r / reach);
        g1 = SPLINE_OUTER_1(real, 1 - r / reach);
    }
    const real mu = mass[j] * u, f = -g1 * mu * u * u;
    for (int k = 0; k < 3; k++)
        sum->acceleration[k] += f * offset[k];
    sum->potential += g0 * mu;
    sum->pull += f * r;
}
