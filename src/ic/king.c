/* The lowered isothermal sphere of King (1966): Binney & Tremaine (2008), equations 4.110 to 4.112.
 * W is the depth of the potential over sigma^2, and radii are in King radii. */
#include <gsl/gsl_errno.h>
#include <gsl/gsl_odeiv2.h>
#include <gsl/gsl_sf_gamma.h>
#include <math.h>

#include "ic/sphere.h"

/* Their difference of an error function and two powers, in a form that does not cancel near the edge. */
static double density(double w) { return w > 0 ? exp(w) * gsl_sf_gamma_inc_P(2.5, w) : 0; }

/* Poisson's equation for the radius and for -r^2 dW/dr, the mass. It runs in u = sqrt(W0 - W), which is
 * smooth at the centre and reaches the edge at a value that is known beforehand. */
static int slopes(double u, const double *state, double *slope, void *context)
{
    const double w0 = *(const double *)context, radius = state[0], mass = state[1];
    slope[0] = 2 * u * radius * radius / mass;
    slope[1] = 9 * radius * radius * density(w0 - u * u) / density(w0) * slope[0];
    return GSL_SUCCESS;
}

Component king_component(double w0, uint64_t bodies)
{
    const gsl_odeiv2_system system = {.function = slopes, .dimension = 2, .params = &w0};
    gsl_odeiv2_driver *driver = gsl_odeiv2_driver_alloc_y_new(&system, gsl_odeiv2_step_rk8pd, 1e-6, 0, 1e-10);
    double u = 1e-4; /* where W = W0 - 3 r^2 / 2 still holds */
    double state[2] = {u / sqrt(1.5), 3 * pow(u / sqrt(1.5), 3)};
    Sphere sphere;
    for (int node = 0; node < SPHERE_NODES; node++) {
        /* Nodes crowd towards the edge, where the radius changes fastest. */
        const double along = sin(M_PI / 2 * (node + 1) / SPHERE_NODES);
        gsl_odeiv2_driver_apply(driver, &u, sqrt(w0) * along, state);
        sphere.radius[node] = state[0];
        sphere.mass[node] = state[1];
        sphere.depth[node] = w0 * (1 - along * along);
        sphere.distribution[node] = expm1(sphere.depth[node]);
    }
    gsl_odeiv2_driver_free(driver);
    for (int node = 0; node < SPHERE_NODES; node++) /* sigma^2 is whatever makes the mass 1 */
        sphere.depth[node] /= state[1];
    return sphere_component(&sphere, 1, bodies);
}
