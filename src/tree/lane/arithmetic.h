/* The headers in this folder are the solver's mathematics. They treat each lane of a vfloat on its own, so
 * the processor's vectors and a GPU's threads share them, and they keep to what C and C++ have in common.
 * The include path selects an isa.h. */
#pragma once

#include "isa.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

static inline vfloat splat(float x) { return x - (vfloat){0}; }

static inline vfloat inverse_root(vfloat v)
{
    const vfloat rough = rough_inverse_root(v);
    return ROUGH_BITS > 20 ? rough : rough * 0.5F * (3 - v * rough * rough);
}

static inline vfloat norm2(vfloat x, vfloat y, vfloat z) { return x * x + y * y + z * z; }

/* For exponents from 1 to 8. nvcc would not unroll a loop. */
static inline vfloat power(vfloat x, int exponent)
{
    const vfloat square = x * x, fourth = square * square, first = exponent & 1 ? x : square;
    return exponent < 3   ? first
           : exponent < 5 ? first * square
           : exponent < 7 ? first * fourth
                          : first * square * fourth;
}

static inline float larger(float a, float b) { return a > b ? a : b; }

static inline float inverse_or_zero(float x) { return x > 1e-37F ? 1 / x : 0; }
