/* Means over all ranks that do not depend, by a single bit, on how the values are shared among ranks and
 * threads. */
#pragma once

#include "core/threads.h"

/* Collective. The mean of values[i], times weights[i] unless that is NULL, for i in `span`. */
double exact_mean(const double *values, const double *weights, Span span);

/* The same for the sum of all ranks' values. */
double exact_total(const double *values, size_t count);
