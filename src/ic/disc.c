/* Velocities are Gaussian, with moments that solve the Jeans equations in the galaxy's own potential. As in
 * Hernquist (1993), section 2.2.3, the radial dispersion squared follows the surface density; as in Springel,
 * Di Matteo & Hernquist (2005), section 2.3, the other moments vary with height. */
#include "ic/disc.h"

#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "ic/disc_field.h"

static const double half_mass_radius = 1.678;

typedef struct {
    double radial, azimuthal, vertical; /* dispersions */
    double streaming;
} Moments;

typedef struct {
    double height;
    Moments moments[DISC_RINGS][DISC_LAYERS];
} Tables;

static double circular_speed_squared(const DiscField *field, int ring)
{
    return ring_radius(ring) * field->inwards[ring][0];
}

/* kappa^2 / (4 Omega^2), which is sigma_phi^2 / sigma_R^2 on epicycles. It lies between its values for a
 * point mass and for a solid body. */
static double epicycle_ratio(const DiscField *field, int ring)
{
    const int inner = ring ? ring - 1 : ring, outer = ring < DISC_RINGS - 1 ? ring + 1 : ring;
    const double slope = log(circular_speed_squared(field, outer) / circular_speed_squared(field, inner)) /
                         log(ring_radius(outer) / ring_radius(inner));
    return fmin(1, fmax(0.25, (2 + slope) / 4));
}

/* The radial dispersion at the centre that makes the least of Q = sigma_R kappa / (3.36 G Sigma) what was
 * asked for (Toomre 1964, equation 65). */
static double central_dispersion(const DiscField *field, DiscShape shape)
{
    double dispersion = 0;
    for (int ring = 0; ring < DISC_RINGS; ring++) {
        const double radius = ring_radius(ring), surface_density = shape.mass / (2 * M_PI) * exp(-radius);
        const double kappa =
            2 * sqrt(epicycle_ratio(field, ring) * circular_speed_squared(field, ring)) / radius;
        dispersion = fmax(dispersion, shape.toomre_q * 3.36 * surface_density / kappa * exp(radius / 2));
    }
    return dispersion;
}

static double layer_density(int layer) { return pow(cosh((double)layer / LAYERS_PER_HEIGHT), -2); }

/* False if the radial pressure alone is more than gravity can hold. */
static bool solve_ring(const DiscField *field, int ring, double central, double height, Moments *moments)
{
    const double radius = ring_radius(ring), radial = central * central * exp(-radius);
    const double *down = field->downwards[ring];
    double pressure = layer_density(DISC_LAYERS - 1) * down[DISC_LAYERS - 1] * height / 2;
    for (int layer = DISC_LAYERS - 1; layer >= 0; layer--) {
        if (layer < DISC_LAYERS - 1)
            pressure += (layer_density(layer) * down[layer] + layer_density(layer + 1) * down[layer + 1]) /
                        2 * height / LAYERS_PER_HEIGHT;
        const double mean_square = fmax(0, radius * field->inwards[ring][layer] + radial * (1 - 2 * radius));
        const double azimuthal = fmin(mean_square, radial * epicycle_ratio(field, ring));
        moments[layer] = (Moments){sqrt(radial), sqrt(azimuthal), sqrt(pressure / layer_density(layer)),
                                   sqrt(mean_square - azimuthal)};
    }
    return moments[0].azimuthal > 0;
}

static Moments blend(Moments a, Moments b, double towards_b)
{
    return (Moments){a.radial + towards_b * (b.radial - a.radial),
                     a.azimuthal + towards_b * (b.azimuthal - a.azimuthal),
                     a.vertical + towards_b * (b.vertical - a.vertical),
                     a.streaming + towards_b * (b.streaming - a.streaming)};
}

static Moments moments_at(const Tables *tables, double radius, double z)
{
    const double out = fmin(fmax(DISC_RINGS * sqrt(radius / DISC_EDGE) - 1, 0), DISC_RINGS - 1.001);
    const double up = fmin(fabs(z) / tables->height * LAYERS_PER_HEIGHT, DISC_LAYERS - 1.001);
    const int ring = (int)out, layer = (int)up;
    const Moments *inner = &tables->moments[ring][layer], *outer = &tables->moments[ring + 1][layer];
    return blend(blend(inner[0], inner[1], up - layer), blend(outer[0], outer[1], up - layer), out - ring);
}

static PhasePoint draw(const void *block, Draws *draws)
{
    const Tables *tables = block;
    double radius;
    do { /* R exp(-R) is the density of the sum of two exponential variates */
        radius = -log(draw_fraction(draws));
        radius -= log(draw_fraction(draws));
    } while (radius >= DISC_EDGE);
    const double z = tables->height * atanh(2 * draw_fraction(draws) - 1);
    const double azimuth = 2 * M_PI * draw_fraction(draws), cosine = cos(azimuth), sine = sin(azimuth);
    const Moments moments = moments_at(tables, radius, z);
    const double outwards = moments.radial * draw_gaussian(draws);
    const double around = moments.streaming + moments.azimuthal * draw_gaussian(draws);
    return (PhasePoint){{radius * cosine, radius * sine, z},
                        {outwards * cosine - around * sine, outwards * sine + around * cosine,
                         moments.vertical * draw_gaussian(draws)}};
}

/* The spacing of bodies at the centre, but short enough for the disc to feel its own vertical pull. */
double disc_softening(DiscShape shape)
{
    return fmin(cbrt(4 * M_PI * shape.height / (double)shape.bodies), shape.height / 3);
}

bool disc_component(DiscShape shape, const MassModel *spheres, Component *component)
{
    DiscField *field = disc_field(shape.mass, shape.height, spheres);
    Tables *tables = memory_allocate(1, sizeof *tables);
    tables->height = shape.height;
    const double central = central_dispersion(field, shape);
    bool held = true;
    for (int ring = 0; ring < DISC_RINGS; ring++)
        held &= solve_ring(field, ring, central, shape.height, tables->moments[ring]);
    free(field);
    *component = (Component){.bodies = shape.bodies,
                             .mass = shape.mass,
                             .half_mass_radius = half_mass_radius,
                             .softening = disc_softening(shape),
                             .crossing_time = crossing_time(
                                 half_mass_radius, mass_within(spheres, half_mass_radius) + shape.mass / 2),
                             .draw = draw,
                             .tables = tables};
    return held;
}
