#include "io/type_counts.h"

#include <string.h>

uint64_t counts_total(const uint64_t counts[TYPE_COUNT])
{
    uint64_t total = 0;
    for (int type = 0; type < TYPE_COUNT; type++)
        if (__builtin_add_overflow(total, counts[type], &total))
            return UINT64_MAX;
    return total;
}

void count_types(const Bodies *bodies, uint64_t counts[TYPE_COUNT])
{
    memset(counts, 0, TYPE_COUNT * sizeof *counts);
    for (size_t start = 0; start < bodies->count; start += UINT8_MAX) { /* tallies of a byte suit vectors */
        const size_t end = start + UINT8_MAX < bodies->count ? start + UINT8_MAX : bodies->count;
        for (int type = 0; type < TYPE_COUNT; type++) {
            uint8_t tally = 0;
            for (size_t i = start; i < end; i++)
                tally += bodies->type[i] == (uint8_t)type;
            counts[type] += tally;
        }
    }
}
