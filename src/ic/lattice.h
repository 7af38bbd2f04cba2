/* A periodic box of equal bodies, moved from a lattice by Lagrangian perturbation theory (Scoccimarro 1998,
 * MNRAS 299, 1097). A seed gives the same bodies on any number of ranks, and the same waves on any lattice.
 */
#pragma once

#include "ic/spectrum.h"
#include "io/snapshot.h"

/* Collective. The spectrum that reaches all the waves of this box. */
bool lattice_spectrum(Spectrum *spectrum, const Parameters *parameters, const SnapshotHeader *header,
                      Error *error);

/* Collective. At the time, and in the box, cosmology and units of the header. They are not yet wrapped. */
Bodies *lattice_generate(const Parameters *parameters, const SnapshotHeader *header,
                         const Spectrum *spectrum);
