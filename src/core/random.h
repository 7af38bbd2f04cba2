/* Stateless random bits, for choices that must come out the same on every rank and in every run. */
#pragma once

#include <stdint.h>

/* The output function of SplitMix64 (Steele, Lea & Flood 2014). */
static inline uint64_t random_bits(uint64_t key)
{
    uint64_t z = key + 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}

/* Uniform within (0, 1). */
static inline double random_fraction(uint64_t key)
{
    return ((double)(random_bits(key) >> 12) + 0.5) * 0x1p-52;
}
