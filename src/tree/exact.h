/* Sums over all pairs in double precision, in the user's units with G = 1. */
#pragma once

typedef struct {
    double position[3], softening;
} Target;

typedef struct {
    double acceleration[3];
    double potential; /* positive */
    double pull;      /* the summed sizes of the contributions to the acceleration */

    /* The mass at the target's very position, its own included, whose softening is no larger than its own.
     * It is kept out of the potential, where a tiny softening would make it swamp everything else. */
    double coincident;
} ExactSum;

/* The potential of the other bodies at a target's position: both kernels give mass / softening there.
 * Unsoftened bodies that coincide ignore each other. */
static inline double coincident_potential(double coincident, double own_mass, double softening)
{
    return softening > 0 ? (coincident - own_mass) / softening : 0;
}
