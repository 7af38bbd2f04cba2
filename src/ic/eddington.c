/* Eddington (1916), as equation 4.46b of Binney & Tremaine (2008):
 *     f(E) = 1 / (sqrt(8) pi^2) * integral from 0 to E of (d^2 rho / d psi^2) d psi / sqrt(E - psi).
 * Functions are splined against s = ln r. */
#include "ic/eddington.h"

#include <gsl/gsl_integration.h>
#include <gsl/gsl_spline.h>
#include <math.h>

static const double innermost = 1e-5; /* in the profile's scale radii */

typedef struct {
    const MassModel *galaxy;
    gsl_spline *depth, *density_slope; /* psi, and d rho / d psi */
    gsl_interp_accel *search;
    double start, energy;
} Inversion;

/* -d psi / ds. */
static double circular_speed_squared(double s, void *context)
{
    return mass_within(((const Inversion *)context)->galaxy, exp(s)) / exp(s);
}

/* With s = start + t^2, which removes the singularity. */
static double integrand(double t, void *context)
{
    const Inversion *inversion = context;
    const double s = inversion->start + t * t;
    const double gap = inversion->energy - gsl_spline_eval(inversion->depth, s, inversion->search);
    return gap > 0
               ? -2 * t * gsl_spline_eval_deriv(inversion->density_slope, s, inversion->search) / sqrt(gap)
               : 0;
}

static gsl_spline *spline_through(const double *s, const double *values)
{
    /* It does not ring where a taper starts. */
    gsl_spline *spline = gsl_spline_alloc(gsl_interp_steffen, SPHERE_NODES);
    gsl_spline_init(spline, s, values, SPHERE_NODES);
    return spline;
}

static void integrate_depth(Inversion *inversion, const double *s, double *depth)
{
    gsl_integration_glfixed_table *rule = gsl_integration_glfixed_table_alloc(2);
    depth[SPHERE_NODES - 1] = circular_speed_squared(s[SPHERE_NODES - 1], inversion);
    for (int node = SPHERE_NODES - 2; node >= 0; node--)
        depth[node] =
            depth[node + 1] + gsl_integration_glfixed(&(gsl_function){circular_speed_squared, inversion},
                                                      s[node], s[node + 1], rule);
    gsl_integration_glfixed_table_free(rule);
}

void eddington_invert(const Profile *profile, const MassModel *galaxy, Sphere *sphere)
{
    Inversion inversion = {.galaxy = galaxy, .search = gsl_interp_accel_alloc()};
    double s[SPHERE_NODES], slope[SPHERE_NODES];
    for (int node = 0; node < SPHERE_NODES; node++) {
        const double x = innermost * pow(profile->reach / innermost, (double)node / (SPHERE_NODES - 1)),
                     step = 1e-4;
        sphere->radius[node] = x * profile->radius;
        sphere->mass[node] = profile->fraction_within(profile, x);
        s[node] = log(sphere->radius[node]);
        slope[node] =
            (profile->density(profile, x * (1 - step)) - profile->density(profile, x * (1 + step))) /
            (2 * step * circular_speed_squared(s[node], &inversion));
    }
    integrate_depth(&inversion, s, sphere->depth);
    inversion.depth = spline_through(s, sphere->depth);
    inversion.density_slope = spline_through(s, slope);
    gsl_integration_glfixed_table *rule = gsl_integration_glfixed_table_alloc(128);
    for (int node = 0; node < SPHERE_NODES; node++) {
        inversion.start = s[node];
        inversion.energy = sphere->depth[node];
        const double integral = gsl_integration_glfixed(&(gsl_function){integrand, &inversion}, 0,
                                                        sqrt(s[SPHERE_NODES - 1] - s[node]), rule);
        sphere->distribution[node] = fmax(0, integral) / (sqrt(8) * M_PI * M_PI);
    }
    gsl_integration_glfixed_table_free(rule);
    gsl_spline_free(inversion.depth);
    gsl_spline_free(inversion.density_slope);
    gsl_interp_accel_free(inversion.search);
}

Component eddington_component(const Profile *profile, const MassModel *galaxy, uint64_t bodies)
{
    Sphere sphere;
    eddington_invert(profile, galaxy, &sphere);
    Component component = sphere_component(&sphere, profile->kept, bodies);
    component.mass = profile->mass;
    component.crossing_time =
        crossing_time(component.half_mass_radius, mass_within(galaxy, component.half_mass_radius));
    return component;
}
