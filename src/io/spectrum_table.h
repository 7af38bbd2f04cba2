/* A linear power spectrum in two columns of text, as in CAMB's matterpower.dat and CLASS's pk.dat. */
#pragma once

#include <stddef.h>

#include "core/error.h"

typedef struct {
    double *k, *power; /* positive, in h/Mpc and (Mpc/h)^3; k increases */
    size_t rows;
    double redshift; /* NaN if the file does not say */
} SpectrumTable;

/* Collective. Free the table also after a failure. */
bool spectrum_table_read(const char *path, SpectrumTable *table, Error *error);
void spectrum_table_free(SpectrumTable *table);
