/* The linear power spectrum from which a box is drawn: that of ic.spectrum, or Eisenstein and Hu's. */
#pragma once

#include <gsl/gsl_spline.h>

#include "core/expansion.h"
#include "core/parameters.h"

/* At a = 1, in h/Mpc and (Mpc/h)^3. */
typedef struct {
    gsl_spline *shape; /* ln P against ln k, but for the amplitude */
    double amplitude, sigma8;
} Spectrum;

/* Collective. It reaches from `least_k` to `most_k`. After a failure there is nothing to free. */
bool spectrum_create(Spectrum *spectrum, const Parameters *parameters, const Expansion *expansion,
                     double least_k, double most_k, Error *error);

double spectrum_at(const Spectrum *spectrum, double k);

void spectrum_free(Spectrum *spectrum);
