/* Exact gravity in a periodic box (Ewald 1921; Hernquist, Bouchet & Suto 1991, ApJS 75, 231). The mean
 * density exerts no force, the potential has a mean of zero, and each body feels its own images. */
#pragma once

#include "tree/kernels.h"

/* For Kernels.ewald_sum, among so many bodies on all ranks. */
EwaldSplit ewald_split(double box, uint64_t bodies);

/* The summed sizes of the contributions to a force, as ewald_sum counts them, among evenly spread bodies
 * of unit total mass. */
double ewald_usual_pull(double box, uint64_t bodies);

/* Collective. Adds the Fourier half, from the bodies of all ranks, to this rank's targets. */
void ewald_add_waves(const Kernels *kernels, const EwaldSplit *split, const Bodies *bodies,
                     const Target *targets, ExactSum *sums, size_t count);
