/* A disc, a halo, and perhaps a bulge and a black hole, each in equilibrium with all. The halo and the bulge
 * see the disc as its spherical average. */
#include <math.h>

#include "ic/disc.h"
#include "ic/eddington.h"

/* As in GADGET. */
enum { TYPE_HALO = 1, TYPE_DISC = 2, TYPE_BULGE = 3, TYPE_BLACK_HOLE = 5 };

typedef struct {
    DiscShape disc;
    Profile halo, bulge, black_hole;
    uint64_t halo_bodies, bulge_bodies;
} Parts;

static double ratio_or(double given, double unit, double otherwise)
{
    return given > 0 ? given / unit : otherwise;
}

/* Stars of the disc and of the bulge weigh the same, and every part gets a body. */
static void share_bodies(const Galaxy *galaxy, Parts *parts)
{
    const bool has_bulge = parts->bulge.mass > 0;
    const double bodies = (double)(galaxy->bodies - (galaxy->black_hole_mass > 0));
    const double stars = fmin(fmax(round(galaxy->star_share * bodies), 1 + has_bulge), bodies - 1);
    const double in_bulge = round(stars * parts->bulge.mass / (parts->bulge.mass + parts->disc.mass));
    parts->bulge_bodies = (uint64_t)fmin(fmax(in_bulge, has_bulge), stars - 1);
    parts->disc.bodies = (uint64_t)stars - parts->bulge_bodies;
    parts->halo_bodies = (uint64_t)(bodies - stars);
}

static bool check_scale(const Galaxy *galaxy, const char *key, double ratio, double least, double most,
                        Error *error)
{
    return (ratio >= least && ratio <= most) ||
           error_input(error,
                       "galaxy.%s.%s is %g times the disc's scale length; make it from %g to %g times, and "
                       "check its unit",
                       galaxy->name, key, ratio, least, most);
}

static bool divide(const Galaxy *galaxy, Parts *parts, Error *error)
{
    const double mass = galaxy->mass, length = galaxy->radius;
    parts->disc = (DiscShape){.mass = ratio_or(galaxy->disc_mass, mass, 0.05),
                              .height = ratio_or(galaxy->height, length, 0.2),
                              .toomre_q = galaxy->toomre_q};
    parts->bulge = hernquist_profile(galaxy->bulge_mass / mass, ratio_or(galaxy->bulge_radius, length, 0.2));
    const double baryons = parts->disc.mass + parts->bulge.mass + galaxy->black_hole_mass / mass;
    parts->halo =
        galaxy->halo == HALO_NFW
            ? nfw_profile(1 - baryons, ratio_or(galaxy->halo_radius, length, 2.5), galaxy->concentration)
            : hernquist_profile(1 - baryons, ratio_or(galaxy->halo_radius, length, 4));
    if (baryons > 1 - 1e-9)
        return error_input(error,
                           "galaxy.%s.mass, %g, is the total, and its disc, bulge and black hole already "
                           "have %g; raise it to leave some for the halo",
                           galaxy->name, mass, baryons * mass);
    if (galaxy->bodies < MOST_COMPONENTS)
        return error_input(error, "galaxy.%s.bodies is too few for a disc galaxy; give at least %d",
                           galaxy->name, MOST_COMPONENTS);
    share_bodies(galaxy, parts);
    parts->black_hole = point_profile(galaxy->black_hole_mass / mass, disc_softening(parts->disc));
    return check_scale(galaxy, "height", parts->disc.height, 0.01, 1, error) &&
           check_scale(galaxy, "bulge_radius", parts->bulge.radius, 0.01, 10, error) &&
           check_scale(galaxy, "halo_radius", parts->halo.radius, 0.1, 100, error);
}

static PhasePoint draw_centre(const void *tables, Draws *draws)
{
    (void)tables;
    (void)draws;
    return (PhasePoint){0};
}

static void add(Model *model, const char *name, uint8_t type, Component component)
{
    component.name = name;
    component.type = type;
    model->components[model->count++] = component;
}

bool disc_galaxy_build(const Galaxy *galaxy, Model *model, Error *error)
{
    Parts parts;
    if (!divide(galaxy, &parts, error))
        return false;
    const MassModel spheres = {{parts.halo, parts.bulge, parts.black_hole}, 3};
    MassModel all = spheres;
    all.profiles[all.count++] = disc_profile(parts.disc.mass, 1, parts.disc.height);
    Component disc;
    const bool held = disc_component(parts.disc, &spheres, &disc);
    add(model, "halo", TYPE_HALO, eddington_component(&parts.halo, &all, parts.halo_bodies));
    add(model, "disc", TYPE_DISC, disc);
    if (parts.bulge_bodies)
        add(model, "bulge", TYPE_BULGE, eddington_component(&parts.bulge, &all, parts.bulge_bodies));
    if (galaxy->black_hole_mass > 0)
        add(model, "black hole", TYPE_BLACK_HOLE,
            (Component){.bodies = 1,
                        .mass = parts.black_hole.mass,
                        .softening = parts.black_hole.radius,
                        .draw = draw_centre});
    return held || error_input(error,
                               "galaxy.%s.toomre_q, %g, needs random motions that this galaxy cannot hold; "
                               "lower it, or give the disc less of the mass",
                               galaxy->name, galaxy->toomre_q);
}
