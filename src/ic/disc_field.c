/* By a Hankel transform (Binney & Tremaine 2008, section 2.6.2, summed over thin sheets):
 *     potential = -M * integral over k of J0(kR) (1 + k^2)^(-3/2) Z(k, z),
 *     Z = integral over z' of h(z') exp(-k |z - z'|), with h the vertical profile. */
#include "ic/disc_field.h"

#include <gsl/gsl_sf_bessel.h>
#include <math.h>

#include "core/memory.h"

/* Steps resolve J0 at the edge, and the terms beyond the last are of order 1e-4. */
enum { WAVE_NUMBERS = 4000 };
static const double wave_step = 0.02;

typedef struct {
    double below[DISC_LAYERS], above[DISC_LAYERS]; /* the parts of Z from either side of a layer */
} Vertical;

/* `slabs` has the mass between each layer and the next, which is taken as even. */
static Vertical vertical_factor(double k, double thickness, const double *slabs)
{
    const double fade = exp(-k * thickness), own = -expm1(-k * thickness) / (k * thickness);
    Vertical z = {0};
    for (int layer = DISC_LAYERS - 2; layer >= 0; layer--)
        z.above[layer] = fade * z.above[layer + 1] + own * slabs[layer];
    z.below[0] = z.above[0];
    for (int layer = 1; layer < DISC_LAYERS; layer++)
        z.below[layer] = fade * z.below[layer - 1] + own * slabs[layer - 1];
    return z;
}

static void add_disc(DiscField *field, double mass, double thickness)
{
    double slabs[DISC_LAYERS];
    for (int layer = 0; layer < DISC_LAYERS; layer++)
        slabs[layer] =
            (tanh((layer + 1.0) / LAYERS_PER_HEIGHT) - tanh((double)layer / LAYERS_PER_HEIGHT)) / 2;
    for (int wave = 0; wave < WAVE_NUMBERS; wave++) {
        /* A sharp end to the sum would put ripples into the epicyclic frequency. */
        const double k = (wave + 0.5) * wave_step, window = 1 - pow((double)wave / WAVE_NUMBERS, 4);
        const double weight = mass * wave_step * k * pow(1 + k * k, -1.5) * window * window;
        const Vertical z = vertical_factor(k, thickness, slabs);
        for (int ring = 0; ring < DISC_RINGS; ring++) {
            const double radial = weight * gsl_sf_bessel_J1(k * ring_radius(ring));
            const double vertical = weight * gsl_sf_bessel_J0(k * ring_radius(ring));
            for (int layer = 0; layer < DISC_LAYERS; layer++) {
                field->inwards[ring][layer] += radial * (z.below[layer] + z.above[layer]);
                field->downwards[ring][layer] += vertical * (z.below[layer] - z.above[layer]);
            }
        }
    }
}

DiscField *disc_field(double mass, double height, const MassModel *spheres)
{
    DiscField *field = memory_zeroed(1, sizeof *field);
    const double thickness = height / LAYERS_PER_HEIGHT;
    add_disc(field, mass, thickness);
    for (int ring = 0; ring < DISC_RINGS; ring++) {
        for (int layer = 0; layer < DISC_LAYERS; layer++) {
            const double r = hypot(ring_radius(ring), layer * thickness),
                         pull = mass_within(spheres, r) / (r * r * r);
            field->inwards[ring][layer] += pull * ring_radius(ring);
            field->downwards[ring][layer] += pull * layer * thickness;
        }
    }
    return field;
}
