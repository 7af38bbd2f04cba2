/* An exponential stellar disc of scale length 1, which spins about the z axis. */
#pragma once

#include "ic/model.h"
#include "ic/profile.h"

typedef struct {
    double mass, height, toomre_q;
    uint64_t bodies;
} DiscShape;

double disc_softening(DiscShape shape);

/* `spheres` are the galaxy's other components. False if its dispersions leave the disc no room to rotate. */
bool disc_component(DiscShape shape, const MassModel *spheres, Component *component);
