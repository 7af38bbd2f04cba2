#include "analysis/cosmic_energy.h"

#include <math.h>

Conserved cosmic_energy_peculiar(Conserved comoving, double a)
{
    Conserved peculiar = comoving;
    peculiar.kinetic /= a * a;
    peculiar.potential /= a;
    peculiar.virial_ratio /= a;
    peculiar.energy = peculiar.kinetic + peculiar.potential;
    return peculiar;
}

CosmicEnergy cosmic_energy_start(const Conserved *peculiar, double a)
{
    return (CosmicEnergy){a, a * peculiar->kinetic, a * (double)peculiar->energy};
}

/* The mean of a power of a, such as a T while structure is linear, between these two values. */
static double mean_between(double first, double last)
{
    const double change = first > 0 && last > 0 ? log(last / first) : 0;
    return change != 0 ? first * expm1(change) / change : (first + last) / 2;
}

CosmicEnergy cosmic_energy_advanced(CosmicEnergy before, const Conserved *peculiar, double a)
{
    const double now = a * peculiar->kinetic;
    return (CosmicEnergy){a, now,
                          before.expected - mean_between(before.scaled_kinetic, now) * log(a / before.a)};
}

double cosmic_energy_error(CosmicEnergy before, const Conserved *peculiar, double a)
{
    const double scale = a * fmax(peculiar->kinetic, fabs(peculiar->potential));
    const double excess = a * (double)peculiar->energy - cosmic_energy_advanced(before, peculiar, a).expected;
    return scale > 0 ? excess / scale : 0;
}
