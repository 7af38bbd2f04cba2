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

/* Integers in the order of all doubles, and back. */
static inline uint64_t ordered_bits(double value)
{
    const uint64_t bits = (uint64_t)bits_of_double(value);
    return bits >> 63 ? ~bits : bits | 1ULL << 63;
}

static inline double from_ordered_bits(uint64_t bits)
{
    return double_of_bits((int64_t)(bits >> 63 ? bits ^ 1ULL << 63 : ~bits));
}
