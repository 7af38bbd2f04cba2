/* The sums over all bodies that the exact motion conserves. They do not depend on the number of threads. */
#pragma once

#include "core/settings.h"
#include "gravity/residence.h"

typedef struct {
    Quad energy; /* since a double would round away the changes of a run in quad precision */
    double kinetic, potential, mass;
    double
        virial_ratio; /* twice the kinetic energy about the centre of mass, over minus the potential energy */
    double momentum[3], angular_momentum[3], centre_of_mass[3];
} Conserved;

/* Collective. The bodies must be synchronised, with their potentials. If they are `settled` on a GPU, it
 * does the sums. */
Conserved conserved_measure_double(const Bodies *bodies, const GravitySettings *physics,
                                   const Residence *settled);
Conserved conserved_measure_quad(const Bodies *bodies, const GravitySettings *physics,
                                 const Residence *settled);
