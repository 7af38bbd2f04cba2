/* Sums over all pairs, in the user's units with G = 1. */
#pragma once

#include "real.h"

typedef struct {
    real position[3], softening;
} Target;

typedef struct {
    real acceleration[3];
    real potential; /* positive */
    real pull;      /* the summed sizes of the contributions to the acceleration */

    /* The mass at the target's very position, its own included, whose softening is no larger than its own.
     * It is kept out of the potential, where a tiny softening would make it swamp everything else. */
    real coincident;
} ExactSum;

/* The potential of the other bodies at a target's position: both kernels give mass / softening there.
 * Unsoftened bodies that coincide ignore each other. */
static inline real coincident_potential(real coincident, real own_mass, real softening)
{
    return softening > 0 ? (coincident - own_mass) / softening : 0;
}
