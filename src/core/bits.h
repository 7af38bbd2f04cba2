/* A double as its bits. Positive ones keep their order. */
#pragma once

#include <stdint.h>
#include <string.h>

static inline int64_t bits_of_double(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double double_of_bits(int64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
