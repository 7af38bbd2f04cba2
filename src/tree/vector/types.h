/* Included by each isa.h, once it has chosen LANES. */
#pragma once

#include <stdint.h>

typedef float vfloat __attribute__((vector_size(4 * LANES)));
typedef int32_t vint __attribute__((vector_size(4 * LANES)));
typedef double vdouble __attribute__((vector_size(4 * LANES)));
typedef float float4 __attribute__((vector_size(16)));

enum { DOUBLE_LANES = LANES / 2 };
