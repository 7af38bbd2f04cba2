/* Whole-number weights in bins of positive values, 32 bins to a factor of two. A value's bin is read from its
 * leading bits, and sums of integers do not depend on their order. */
#pragma once

#include <stdint.h>

#include "core/bits.h"

enum { HISTOGRAM_BINS = 2560, HISTOGRAM_DROPPED_BITS = 47 };

typedef struct {
    int64_t first; /* the leading bits of bin 0 */
    uint64_t weights[HISTOGRAM_BINS];
} LogHistogram;

/* Empty. It resolves values within a factor of 1e12 of `typical`, and its end bins take the rest. */
void histogram_start(LogHistogram *histogram, double typical);

static inline int64_t leading_bits(double value) { return bits_of_double(value) >> HISTOGRAM_DROPPED_BITS; }

static inline int64_t bin_from(int64_t first, double value)
{
    const int64_t bin = leading_bits(value) - first;
    return bin < 0 ? 0 : bin >= HISTOGRAM_BINS ? HISTOGRAM_BINS - 1 : bin;
}

static inline int histogram_bin(const LogHistogram *histogram, double value)
{
    return (int)bin_from(histogram->first, value);
}

/* The value at this fraction of the way through a bin. */
double histogram_value(const LogHistogram *histogram, int bin, double through);

uint64_t histogram_total(const LogHistogram *histogram);

/* The value below which this fraction of the weight lies; 0 if there is no weight. */
double histogram_quantile(const LogHistogram *histogram, double fraction);
