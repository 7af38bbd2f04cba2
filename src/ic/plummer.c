/* The Plummer sphere, drawn as in the appendix of Aarseth, Henon & Wielen (1974). */
#include <math.h>

#include "ic/model.h"

static double radius_holding(double fraction) { return 1 / sqrt(pow(MASS_KEPT * fraction, -2.0 / 3) - 1); }

/* Speed over escape speed, q, has the density q^2 (1 - q^2)^(7/2), which stays below 0.1. */
static double draw_escape_fraction(Draws *draws)
{
    for (;;) {
        const double q = draw_fraction(draws), bound = 1 - q * q;
        if (0.1 * draw_fraction(draws) < q * q * bound * bound * bound * sqrt(bound))
            return q;
    }
}

static PhasePoint draw(const void *tables, Draws *draws)
{
    (void)tables;
    const double radius = radius_holding(draw_fraction(draws));
    const double escape_speed = sqrt(2 / sqrt(1 + radius * radius));
    return draw_isotropic(draws, radius, draw_escape_fraction(draws) * escape_speed);
}

Component plummer_component(uint64_t bodies)
{
    /* The softening has the least mean square force error (Athanassoula et al. 2000). */
    return (Component){.bodies = bodies,
                       .mass = 1,
                       .half_mass_radius = radius_holding(0.5),
                       .softening = 0.98 * pow((double)bodies, -0.26),
                       .crossing_time = crossing_time(radius_holding(0.5), 0.5),
                       .draw = draw};
}
