/* The pull in and around an exponential disc of scale length 1 with a sech^2(z / height) profile. */
#pragma once

#include "ic/profile.h"

/* Rings crowd towards the centre. Layers are evenly spaced from the midplane up. */
enum { DISC_RINGS = 80, DISC_LAYERS = 97, LAYERS_PER_HEIGHT = 16 };
#define DISC_EDGE 10.0 /* leaves out 0.05% of the mass */

static inline double ring_radius(int ring)
{
    return DISC_EDGE * (ring + 1) * (ring + 1) / (DISC_RINGS * DISC_RINGS);
}

typedef struct {
    double inwards[DISC_RINGS][DISC_LAYERS], downwards[DISC_RINGS][DISC_LAYERS];
} DiscField;

/* Of the disc and the spherical components together. The caller frees it. */
DiscField *disc_field(double mass, double height, const MassModel *spheres);
