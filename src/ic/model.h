/* A galaxy model draws single bodies, in units where G, its mass and its scale radius are 1. */
#pragma once

#include "core/random.h"

/* The random numbers of one body. They depend on its key alone, so any rank can draw any body. */
typedef struct {
    uint64_t key;
} Draws;

static inline double draw_fraction(Draws *draws)
{
    draws->key = random_bits(draws->key);
    return random_fraction(draws->key);
}

typedef struct {
    double position[3], velocity[3];
} PhasePoint;

typedef struct {
    PhasePoint (*draw)(Draws *draws);
    double (*softening)(double bodies); /* a length that suits this many bodies */
} Model;

extern const Model plummer_model;
