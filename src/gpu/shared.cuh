/* The C headers, as CUDA sees them. The device runs the very functions that the processor does. */
#pragma once

#include <cuda_runtime.h>

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <omp.h>

extern "C" {
#include "core/error.h"
#include "core/memory.h"
#include "core/threads.h"

/* Every inline function from here on is compiled for the device too. */
#define restrict __restrict__
#define inline __host__ __device__ inline
#include "core/bits.h"
#include "core/box.h"
#include "core/random.h"
#include "core/spans.h"
#include "gpu/gpu.h"
#include "gravity/background_terms.h"
#include "tree/exact_pair.h"
#include "tree/lane/acceptance.h"
#include "tree/lane/images.h"
#include "tree/lane/sizes.h"
#include "tree/lane/softened_pair.h"
#include "tree/lane/split_rule.h"
#undef inline
}
