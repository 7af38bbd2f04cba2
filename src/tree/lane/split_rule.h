/* A run of bodies is divided across its axis of greatest variance, or by a sphere about its core. */
#pragma once

#include "tree/lane/arithmetic.h"

/* Planes through a galaxy's core leave slabs and pencils that reach out into its halo, and cost the walk up
 * to half as much again. So a sphere divides a run of this many bodies if no axis has that share of the
 * variance, and the mean of r^4 is above so many times the squared mean of r^2. */
enum { FEWEST_FOR_SPHERE = 256 };
#define ROUND_SHARE 0.45F
#define HEAVY_TAIL 4.0F

/* The mean will not do as the centre: a rank's domain often has the core in a corner. So the mean of a sample
 * is taken again and again, with weights that close in on it. Squared distances are in units of the
 * variance, and each round's weighted mean of them is the next one's reach. */
enum { CORE_ROUNDS = 6 };
#define LEAST_REACH2 1e-12F

ALWAYS_INLINE vfloat core_weight(vfloat r2, float reach2) { return power(reach2 / (r2 + reach2), 2); }
