/* Adaptive smoothing of projected bodies, at a cost that depends on the pixels alone. */
#pragma once

#include <stddef.h>

typedef struct {
    size_t width, height;
    float *values; /* row by row */
} Plane;

/* The cells that the narrowest smoothing spreads over, in effect: one over the sum of its squared weights. */
#define SMOOTHING_AREA 13.4F

/* Spreads the mass of each cell, conserving it, over an area that holds about `neighbours` bodies: from one
 * cell's standard deviation up to 2^halvings. Both sides must be multiples of that. */
void smooth_adaptively(Plane mass, Plane counts, double neighbours, int halvings);
