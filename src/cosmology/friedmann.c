#include "cosmology/friedmann.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_integration.h>
#include <gsl/gsl_odeiv2.h>

/* Exact to rounding across any step that a run would take. */
enum { QUADRATURE_POINTS = 10 };

typedef struct {
    const Expansion *expansion;
    int power;
    double start;
} Integrand;

static double integrand_at(double span, void *context)
{
    const Integrand *integrand = context;
    const double a = integrand->start * exp(span);
    return 1 / (expansion_hubble(integrand->expansion, a) * pow(a, integrand->power));
}

/* The variable is the distance from the start, so that the shortest steps keep their digits. */
static double integral(const Expansion *expansion, int power, double a, double span)
{
    gsl_integration_glfixed_table *rule = gsl_integration_glfixed_table_alloc(QUADRATURE_POINTS);
    const gsl_function function = {integrand_at, &(Integrand){expansion, power, a}};
    const double value = gsl_integration_glfixed(&function, 0, span, rule);
    gsl_integration_glfixed_table_free(rule);
    return value;
}

Expansion friedmann_expansion(double omega_matter, double omega_lambda, Units units)
{
    return (Expansion){omega_matter, omega_lambda, units_hubble(units), .integral = integral};
}

bool friedmann_reaches(const Expansion *expansion, double a)
{
    const double excess = expansion->omega_matter + expansion->omega_lambda - 1;
    const double slowest = sqrt(excess / (3 * expansion->omega_lambda)); /* where a^3 H^2 is least, or NaN */
    return expansion_hubble(expansion, a) > 0 && expansion_hubble(expansion, fmin(slowest, a)) > 0;
}

/* y holds both factors and then their derivatives by ln a (Bouchet et al. 1995, A&A 296, 575). */
static int growth_equations(double log_a, const double *y, double *slope, void *context)
{
    const Expansion *expansion = context;
    const double a = exp(log_a), rate2 = pow(expansion_hubble(expansion, a) / expansion->hubble_today, 2);
    const double matter = expansion->omega_matter / (a * a * a * rate2),
                 drag = 1 - matter / 2 + expansion->omega_lambda / rate2;
    slope[0] = y[2];
    slope[1] = y[3];
    slope[2] = 1.5 * matter * y[0] - drag * y[2];
    slope[3] = 1.5 * matter * (y[1] - y[0] * y[0]) - drag * y[3];
    return GSL_SUCCESS;
}

Growth friedmann_growth(const Expansion *expansion, double a)
{
    const double early = 1e-8 * fmin(a, 1), second = -3.0 / 7 * early * early;
    double log_a = log(early), y[4] = {early, second, early, 2 * second};
    const gsl_odeiv2_system system = {growth_equations, NULL, 4, (void *)expansion};
    gsl_odeiv2_driver *driver = gsl_odeiv2_driver_alloc_y_new(&system, gsl_odeiv2_step_rk8pd, 0.1, 0, 1e-12);
    gsl_odeiv2_driver_apply(driver, &log_a, log(a), y);
    gsl_odeiv2_driver_free(driver);
    return (Growth){{y[0], y[1]}, {y[2] / y[0], y[3] / y[1]}};
}
