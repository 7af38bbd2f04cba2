#include "ic/spectrum.h"

#include <gsl/gsl_sf_bessel.h>
#include <stdlib.h>

#include "core/memory.h"
#include "cosmology/eisenstein_hu.h"
#include "cosmology/friedmann.h"
#include "io/spectrum_table.h"

/* These wavenumbers hold all but 0.1% of sigma8. */
#define SIGMA8_FROM 0.005
#define SIGMA8_TO 1.0

/* A table that implies a sigma8 outside these is more likely of another redshift, or in other units. */
#define LEAST_SIGMA8 0.6
#define MOST_SIGMA8 1.1

enum { FITTED_ROWS = 4096, SIGMA8_POINTS = 8192 };

double spectrum_at(const Spectrum *spectrum, double k)
{
    const gsl_interp *range = spectrum->shape->interp;
    const double log_k = fmin(fmax(log(k), range->xmin), range->xmax);
    return spectrum->amplitude * exp(gsl_spline_eval(spectrum->shape, log_k, NULL));
}

/* The window oscillates, so a fine and even grid does better than an adaptive rule. */
static double sigma8_of(const Spectrum *spectrum)
{
    const double from = fmax(spectrum->shape->interp->xmin, log(1e-5)),
                 step = (fmin(spectrum->shape->interp->xmax, log(100)) - from) / SIGMA8_POINTS;
    double sum = 0;
    for (int i = 0; i < SIGMA8_POINTS; i++) {
        const double k = exp(from + (i + 0.5) * step), window = 3 * gsl_sf_bessel_j1(8 * k) / (8 * k);
        sum += k * k * k * spectrum_at(spectrum, k) * window * window;
    }
    return sqrt(sum * step / (2 * M_PI * M_PI));
}

static SpectrumTable tabulate_fit(const UniverseSettings *universe, double least_k, double most_k)
{
    SpectrumTable table = {memory_allocate(FITTED_ROWS, sizeof(double)),
                           memory_allocate(FITTED_ROWS, sizeof(double)), FITTED_ROWS, NAN};
    for (size_t row = 0; row < table.rows; row++) {
        const double k = table.k[row] = least_k * pow(most_k / least_k, (double)row / (FITTED_ROWS - 1));
        const double transfer =
            eisenstein_hu_transfer(k, universe->omega_matter, universe->omega_baryon, universe->hubble);
        table.power[row] = pow(k, universe->spectral_index) * transfer * transfer;
    }
    return table;
}

static bool take_table(const Parameters *parameters, double least_k, double most_k, SpectrumTable *table,
                       Error *error)
{
    const char *path = parameters->field.spectrum,
               *origin = parameters_origin(parameters, "ic.spectrum_redshift");
    const double given = parameters->field.spectrum_redshift;
    if (!spectrum_table_read(path, table, error))
        return false;
    if (table->k[0] > least_k || table->k[table->rows - 1] < most_k)
        return error_input(
            error,
            "%s spans k = %g to %g h/Mpc, but this box needs %g to %g; compute it again with a "
            "wider range (transfer_kmax in CAMB, P_k_max_h/Mpc in CLASS)",
            path, table->k[0], table->k[table->rows - 1], least_k, most_k);
    if (origin && fabs(table->redshift - given) > 1e-4 * (1 + given))
        return error_input(error,
                           "%s: ic.spectrum_redshift is %g, but %s is at redshift %g; leave the key out",
                           origin, given, path, table->redshift);
    if (table->redshift < 0 || isinf(table->redshift))
        return error_input(error, "%s is at redshift %g; give a table at 0 or more", path, table->redshift);
    table->redshift = origin ? given : table->redshift;
    return true;
}

/* Takes the logarithms in place. */
static gsl_spline *shape_of(const SpectrumTable *table)
{
    for (size_t row = 0; row < table->rows; row++) {
        table->k[row] = log(table->k[row]);
        table->power[row] = log(table->power[row]);
    }
    gsl_spline *shape = gsl_spline_alloc(gsl_interp_cspline, table->rows);
    gsl_spline_init(shape, table->k, table->power, table->rows);
    return shape;
}

/* A table is carried to a = 1 by the same growth that takes it back to the start. */
static bool normalise(Spectrum *spectrum, const Parameters *parameters, const Expansion *expansion,
                      double redshift, Error *error)
{
    const double then = isnan(redshift) ? 1 : 1 / (1 + redshift), wanted = parameters->universe.sigma8;
    spectrum->amplitude =
        pow(friedmann_growth(expansion, 1).factor[0] / friedmann_growth(expansion, then).factor[0], 2);
    const double own = sigma8_of(spectrum);
    spectrum->sigma8 = wanted > 0 ? wanted : own;
    spectrum->amplitude *= pow(spectrum->sigma8 / own, 2);
    if (isnormal(spectrum->amplitude) &&
        (wanted > 0 || !isnan(redshift) || (own > LEAST_SIGMA8 && own < MOST_SIGMA8)))
        return true;
    spectrum_free(spectrum);
    return error_input(error,
                       "the power spectrum gives sigma8 = %.3g if it is at redshift 0; state its "
                       "ic.spectrum_redshift, or the cosmology.sigma8 to scale it to",
                       own);
}

bool spectrum_create(Spectrum *spectrum, const Parameters *parameters, const Expansion *expansion,
                     double least_k, double most_k, Error *error)
{
    SpectrumTable table;
    bool made = true;
    if (parameters->field.spectrum)
        made = take_table(parameters, fmin(least_k, SIGMA8_FROM), fmax(most_k, SIGMA8_TO), &table, error);
    else
        table = tabulate_fit(&parameters->universe, fmin(least_k, 1e-5), fmax(most_k, 1e3));
    if (made) {
        *spectrum = (Spectrum){.shape = shape_of(&table)};
        made = normalise(spectrum, parameters, expansion, table.redshift, error);
    }
    spectrum_table_free(&table);
    return made;
}

void spectrum_free(Spectrum *spectrum) { gsl_spline_free(spectrum->shape); }
