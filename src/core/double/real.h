/* Sources in a folder named real/ are compiled twice, with this header and with quad/real.h.
 * FOR_REAL gives their external names a suffix. Everywhere else, `real` is double. */
#pragma once

#include <math.h>

#include "core/bodies.h"

typedef double real;

#define FOR_REAL(name) name##_double
#define REAL_EPSILON 0x1p-52

/* What has the columns position, velocity, acceleration and potential in this precision. */
#define REAL_COLUMNS(bodies) (bodies)

static inline real real_sqrt(real x) { return sqrt(x); }
