/* Vectors of three numbers. */
#pragma once

#include <math.h>

static inline double radians(double degrees) { return degrees * (M_PI / 180); }

static inline double vector_dot(const double *a, const double *b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline double vector_distance(const double *a, const double *b)
{
    const double apart[3] = {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
    return sqrt(vector_dot(apart, apart));
}
