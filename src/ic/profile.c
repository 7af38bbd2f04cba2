#include "ic/profile.h"

#include <gsl/gsl_integration.h>
#include <gsl/gsl_sf_gamma.h>
#include <math.h>

#include "ic/model.h"

/* Hernquist (1990), equations 2 and 3. */
static double hernquist_density(const Profile *profile, double x)
{
    (void)profile;
    return 1 / (x * pow(1 + x, 3));
}

static double hernquist_fraction(const Profile *profile, double x)
{
    (void)profile;
    return pow(x / (1 + x), 2);
}

Profile hernquist_profile(double mass, double radius)
{
    return (Profile){mass, radius, 0, hernquist_fraction, hernquist_density, 1e6, MASS_KEPT};
}

/* Navarro, Frenk & White (1996) up to x = c, and then the taper of Kazantzidis, Magorrian & Moore (2004),
 * (x / c)^power exp(-(x - c) / (decay c)), which keeps the density and its slope continuous. A faster decay
 * would bend the density too sharply for isotropic orbits. */
static const double decay = 0.2;

static double taper_power(double c) { return 1 / decay - (1 + 3 * c) / (1 + c); }

static double nfw_density(const Profile *profile, double x)
{
    const double c = profile->shape, inner = fmin(x, c);
    return pow(x / inner, taper_power(c)) * exp((inner - x) / (decay * c)) / (inner * pow(1 + inner, 2));
}

static double nfw_mass(double c, double x)
{
    if (x <= c)
        return log1p(x) - x / (1 + x);
    const double order = 3 + taper_power(c);
    const double beyond = x < 100 * c ? gsl_sf_gamma_inc(order, x / (decay * c)) : 0;
    return nfw_mass(c, c) + pow(c / (1 + c), 2) * exp(1 / decay) * pow(decay, order) *
                                (gsl_sf_gamma_inc(order, 1 / decay) - beyond);
}

static double nfw_fraction(const Profile *profile, double x)
{
    return nfw_mass(profile->shape, x) / nfw_mass(profile->shape, INFINITY);
}

Profile nfw_profile(double mass, double radius, double concentration)
{
    return (Profile){mass, radius, concentration, nfw_fraction, nfw_density, 10 * concentration, 1};
}

/* Close to the mass within the spline kernel, and smooth, as an inversion needs. */
static double point_fraction(const Profile *profile, double x)
{
    (void)profile;
    return -expm1(-0.38 * x * x * x);
}

Profile point_profile(double mass, double softening)
{
    return (Profile){.mass = mass, .radius = softening, .fraction_within = point_fraction};
}

typedef struct {
    double radius, height;
} Ball;

/* The mass that a ball cuts from the disc's two sheets at heights z and -z. */
static double mass_of_sheets(double z, void *context)
{
    const Ball *ball = context;
    const double across = sqrt(ball->radius * ball->radius - z * z);
    return (-expm1(-across) - across * exp(-across)) / (ball->height * pow(cosh(z / ball->height), 2));
}

static double disc_fraction(const Profile *profile, double x)
{
    Ball ball = {x, profile->shape};
    gsl_integration_glfixed_table *rule = gsl_integration_glfixed_table_alloc(32);
    const double fraction =
        gsl_integration_glfixed(&(gsl_function){mass_of_sheets, &ball}, 0, fmin(x, 12 * ball.height), rule);
    gsl_integration_glfixed_table_free(rule);
    return fraction;
}

Profile disc_profile(double mass, double radius, double height)
{
    return (Profile){
        .mass = mass, .radius = radius, .shape = height / radius, .fraction_within = disc_fraction};
}

double mass_within(const MassModel *model, double radius)
{
    double mass = 0;
    for (const Profile *profile = model->profiles; profile < model->profiles + model->count; profile++)
        mass += profile->mass * profile->fraction_within(profile, radius / profile->radius);
    return mass;
}
