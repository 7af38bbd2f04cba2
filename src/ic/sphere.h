/* Drawing from any isotropic sphere whose mass, potential and distribution function are tabulated. */
#pragma once

#include "ic/model.h"

enum { SPHERE_NODES = 1024 };

/* Nodes run outwards. */
typedef struct {
    double radius[SPHERE_NODES];
    double mass[SPHERE_NODES];         /* within the radius; the last is the whole, in any unit */
    double depth[SPHERE_NODES];        /* of the potential, below its value at the edge or at infinity */
    double distribution[SPHERE_NODES]; /* f, in any unit, at a binding energy equal to that depth */
} Sphere;

/* Bodies come from the innermost fraction `kept` of the mass. The crossing time is that of a lone sphere of
 * mass 1. */
Component sphere_component(const Sphere *sphere, double kept, uint64_t bodies);

/* A softening length near the spacing of the innermost tenth of the bodies, which lie within `radius`. */
double sphere_softening(double radius, uint64_t bodies);
