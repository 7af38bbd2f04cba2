#include "mpi/exact_mean.h"

#include <math.h>

#include "mpi/comm.h"

/* Terms are added as integers, since those sums do not depend on their order. Three digits of this many bits
 * keep more than a double does, and leave room for 2^43 terms. */
enum { DIGITS = 3, DIGIT_BASE = 1 << 20 };

static double term(const double *values, const double *weights, size_t i)
{
    return weights ? values[i] * weights[i] : values[i];
}

double exact_mean(const double *values, const double *weights, Span span)
{
    const bool threaded = span.end - span.first > THREADS_WORTHWHILE;
    double largest = 0;
#pragma omp parallel for reduction(max : largest) if (threaded)
    for (size_t i = span.first; i < span.end; i++) {
        const double size = fabs(term(values, weights, i));
        largest = size > largest ? size : largest;
    }
    comm_max(&largest, 1);
    if (!isnormal(largest))
        return largest;
    const double unit = ldexp(1, ilogb(largest));
    uint64_t sums[DIGITS] = {0};
#pragma omp parallel for reduction(+ : sums[:DIGITS]) if (threaded)
    for (size_t i = span.first; i < span.end; i++) {
        double rest = term(values, weights, i) / unit;
        for (int d = 0; d < DIGITS; d++) {
            rest *= d ? DIGIT_BASE : DIGIT_BASE / 2;
            const int64_t digit = (int64_t)rest;
            sums[d] += (uint64_t)digit;
            rest -= (double)digit;
        }
    }
    comm_sum_counts(sums, DIGITS);
    double total = 0;
    for (int d = DIGITS - 1; d >= 0; d--)
        total = (total + (double)(int64_t)sums[d]) / DIGIT_BASE;
    return 2 * total / (double)comm_total(span.end - span.first) * unit;
}

double exact_total(const double *values, size_t count)
{
    return exact_mean(values, NULL, (Span){0, count}) * (double)comm_total(count);
}
