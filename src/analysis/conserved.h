/* The sums over all bodies that the exact motion conserves. They do not depend on the number of threads. */
#pragma once

#include "core/settings.h"

typedef struct {
    Quad energy; /* since a double would round away the changes of a run in quad precision */
    double kinetic, potential, mass;
    double
        virial_ratio; /* twice the kinetic energy about the centre of mass, over minus the potential energy */
    double momentum[3], angular_momentum[3], centre_of_mass[3];
} Conserved;

/* Collective. The bodies must be synchronised, with their potentials. */
Conserved conserved_measure_double(const Bodies *bodies, const GravitySettings *physics);
Conserved conserved_measure_quad(const Bodies *bodies, const GravitySettings *physics);
