/* Numbers in brackets are those of the paper's equations. Lengths are in Mpc. */
#include "cosmology/eisenstein_hu.h"

#include <math.h>

#define TEMPERATURE (2.7255 / 2.7) /* of the microwave background */

typedef struct {
    double matter, baryons; /* omega h^2 */
    double equality_k, horizon;
    double drag_ratio;     /* of the momentum densities of baryons and photons, at the drag epoch */
    double since_equality; /* the expansion until then */
} Epochs;

static Epochs epochs_of(double matter, double baryons)
{
    const double equality = 2.5e4 * matter / pow(TEMPERATURE, 4);     /* (2) */
    const double equality_k = 7.46e-2 * matter / pow(TEMPERATURE, 2); /* (3) */
    const double b1 = 0.313 * pow(matter, -0.419) * (1 + 0.607 * pow(matter, 0.674)),
                 b2 = 0.238 * pow(matter, 0.223);
    const double drag =
        1291 * pow(matter, 0.251) / (1 + 0.659 * pow(matter, 0.828)) * (1 + b1 * pow(baryons, b2)); /* (4) */
    const double ratio = 31.5e3 * baryons / pow(TEMPERATURE, 4), at_drag = ratio / (1 + drag),
                 at_equality = ratio / equality; /* (5) */
    const double horizon =
        2 / (3 * equality_k) * sqrt(6 / at_equality) *
        log((sqrt(1 + at_drag) + sqrt(at_drag + at_equality)) / (1 + sqrt(at_equality))); /* (6) */
    return (Epochs){matter, baryons, equality_k, horizon, at_drag, equality / (1 + drag)};
}

/* (10), (19), (20) */
static double pressureless(const Epochs *epochs, double k, double alpha, double beta)
{
    const double q = k / (13.41 * epochs->equality_k), growth = log(M_E + 1.8 * beta * q);
    return growth / (growth + (14.2 / alpha + 386 / (1 + 69.9 * pow(q, 1.08))) * q * q);
}

static double of_dark_matter(const Epochs *epochs, double k)
{
    const double m = epochs->matter, share = epochs->baryons / m;
    const double a1 = pow(46.9 * m, 0.670) * (1 + pow(32.1 * m, -0.532)),
                 a2 = pow(12.0 * m, 0.424) * (1 + pow(45.0 * m, -0.582));
    const double alpha = pow(a1, -share) * pow(a2, -share * share * share); /* (11) */
    const double b1 = 0.944 / (1 + pow(458 * m, -0.708)), b2 = pow(0.395 * m, -0.0266);
    const double beta = 1 / (1 + b1 * (pow(1 - share, b2) - 1));                                  /* (12) */
    const double f = 1 / (1 + pow(k * epochs->horizon / 5.4, 4));                                 /* (18) */
    return f * pressureless(epochs, k, 1, beta) + (1 - f) * pressureless(epochs, k, alpha, beta); /* (17) */
}

static double of_baryons(const Epochs *epochs, double k)
{
    const double m = epochs->matter, share = epochs->baryons / m, ks = k * epochs->horizon;
    const double silk =
        1.6 * pow(epochs->baryons, 0.52) * pow(m, 0.73) * (1 + pow(10.4 * m, -0.95)); /* (7) */
    const double y = epochs->since_equality, root = sqrt(1 + y);
    const double g = y * (-6 * root + (2 + 3 * y) * log((root + 1) / (root - 1))); /* (15) */
    const double alpha =
        2.07 * epochs->equality_k * epochs->horizon * pow(1 + epochs->drag_ratio, -0.75) * g; /* (14) */
    const double phase = ks / cbrt(1 + pow(8.41 * pow(m, 0.435) / ks, 3));                    /* (22), (23) */
    const double beta = 0.5 + share + (3 - 2 * share) * hypot(17.2 * m, 1);                   /* (24) */
    return (pressureless(epochs, k, 1, 1) / (1 + pow(ks / 5.2, 2)) +
            alpha / (1 + pow(beta / ks, 3)) * exp(-pow(k / silk, 1.4))) *
           sin(phase) / phase; /* (21) */
}

double eisenstein_hu_transfer(double k, double omega_matter, double omega_baryon, double h)
{
    const Epochs epochs = epochs_of(omega_matter * h * h, omega_baryon * h * h);
    const double share = omega_baryon / omega_matter;
    return share * of_baryons(&epochs, k * h) + (1 - share) * of_dark_matter(&epochs, k * h); /* (16) */
}
