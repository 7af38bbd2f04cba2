/* The Layzer-Irvine equation: with the peculiar kinetic and potential energies T and U, the exact motion
 * conserves a (T + U) plus the integral of T da. */
#pragma once

#include "analysis/conserved.h"

typedef struct {
    double a, scaled_kinetic; /* a and a T where the integral ends */
    double expected;          /* a (T + U) there */
} CosmicEnergy;

/* From sums over comoving positions and momenta a^2 dx/dt to peculiar energies. */
Conserved cosmic_energy_peculiar(Conserved comoving, double a);

CosmicEnergy cosmic_energy_start(const Conserved *peculiar, double a);

/* The integral is as good as the steps in a are short. */
CosmicEnergy cosmic_energy_advanced(CosmicEnergy before, const Conserved *peculiar, double a);

/* As a fraction of the larger of T and |U|. */
double cosmic_energy_error(CosmicEnergy before, const Conserved *peculiar, double a);
