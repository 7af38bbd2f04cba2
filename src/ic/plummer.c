/* The Plummer sphere, drawn as in the appendix of Aarseth, Henon & Wielen (1974). */
#include <math.h>

#include "ic/model.h"

/* The rest would lie beyond 39 scale radii, where single bodies would decide the centre of mass. */
static const double mass_kept = 0.999;

static void point_anywhere(Draws *draws, double length, double *vector)
{
    const double cosine = 1 - 2 * draw_fraction(draws), across = length * sqrt(1 - cosine * cosine);
    const double azimuth = 2 * M_PI * draw_fraction(draws);
    vector[0] = across * cos(azimuth);
    vector[1] = across * sin(azimuth);
    vector[2] = length * cosine;
}

/* Speed over escape speed, q, has the density q^2 (1 - q^2)^(7/2), which stays below 0.1. */
static double draw_escape_fraction(Draws *draws)
{
    for (;;) {
        const double q = draw_fraction(draws), bound = 1 - q * q;
        if (0.1 * draw_fraction(draws) < q * q * bound * bound * bound * sqrt(bound))
            return q;
    }
}

static PhasePoint draw(Draws *draws)
{
    const double radius = 1 / sqrt(pow(mass_kept * draw_fraction(draws), -2.0 / 3) - 1);
    const double escape_speed = sqrt(2 / sqrt(1 + radius * radius));
    PhasePoint point;
    point_anywhere(draws, radius, point.position);
    point_anywhere(draws, draw_escape_fraction(draws) * escape_speed, point.velocity);
    return point;
}

/* The length with the least mean square force error (Athanassoula et al. 2000). */
static double softening(double bodies) { return 0.98 * pow(bodies, -0.26); }

const Model plummer_model = {draw, softening};
