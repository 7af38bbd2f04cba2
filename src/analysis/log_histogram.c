#include "analysis/log_histogram.h"

void histogram_start(LogHistogram *histogram, double typical)
{
    const int64_t first = leading_bits(typical) - HISTOGRAM_BINS / 2;
    *histogram = (LogHistogram){.first = first > 0 ? first : 0};
}

static double lower_edge(const LogHistogram *histogram, int bin)
{
    return double_of_bits((histogram->first + bin) << HISTOGRAM_DROPPED_BITS);
}

double histogram_value(const LogHistogram *histogram, int bin, double through)
{
    return (1 - through) * lower_edge(histogram, bin) + through * lower_edge(histogram, bin + 1);
}

uint64_t histogram_total(const LogHistogram *histogram)
{
    uint64_t total = 0;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        total += histogram->weights[bin];
    return total;
}

double histogram_quantile(const LogHistogram *histogram, double fraction)
{
    const double wanted = fraction * (double)histogram_total(histogram);
    uint64_t below = 0;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++) {
        const uint64_t weight = histogram->weights[bin];
        if (weight && (double)(below + weight) >= wanted)
            return bin ? histogram_value(histogram, bin, (wanted - (double)below) / (double)weight) : 0;
        below += weight;
    }
    return 0;
}
