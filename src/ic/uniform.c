/* A sphere of even density with Maxwellian velocities: not an equilibrium, but the usual start of
 * a collapse. */
#include <math.h>

#include "ic/sphere.h"

static PhasePoint draw(const void *tables, Draws *draws)
{
    (void)tables;
    PhasePoint point = draw_isotropic(draws, cbrt(draw_fraction(draws)), 0);
    for (int k = 0; k < 3; k++) /* the potential energy is -3/5, so each direction gets a third of that */
        point.velocity[k] = sqrt(0.2) * draw_gaussian(draws);
    return point;
}

Component uniform_component(uint64_t bodies)
{
    return (Component){.bodies = bodies,
                       .mass = 1,
                       .half_mass_radius = cbrt(0.5),
                       .softening = sphere_softening(cbrt(0.1), bodies),
                       .crossing_time = crossing_time(cbrt(0.5), 0.5),
                       .draw = draw};
}
