/* The power spectrum of the mass in a periodic box. */
#pragma once

#include "io/snapshot.h"

/* Cells a side of the mesh on which it is measured, for so many bodies; 0 if it is not. */
size_t power_mesh_side(const Parameters *parameters, uint64_t bodies);

/* What measuring it allocates, over all ranks. */
double power_bytes(size_t side);

/* Collective. Writes a CSV file with a row for each shell of wavenumbers, up to the mesh's Nyquist wave. */
bool power_write(const char *path, const Snapshot *snapshot, size_t side, Error *error);
