/* The 128-bit counterpart of double/real.h. */
#pragma once

#include <math.h>

#include "core/bodies.h"

typedef Quad real;

#define FOR_REAL(name) name##_quad
#define REAL_EPSILON 0x1p-112
#define REAL_COLUMNS(bodies) (&(bodies)->quad)

/* Each of Newton's steps adds a double's worth of bits. */
static inline real real_sqrt(real x)
{
    const double rough = sqrt((double)x);
    if (rough == 0)
        return 0;
    real root = rough;
    for (int step = 0; step < 2; step++)
        root += (x - root * root) * (0.5 / rough);
    return root;
}
