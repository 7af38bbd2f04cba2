/* The Kepler orbit of the first two galaxies, in the x-y plane and anticlockwise about the z axis. */
#pragma once

#include "core/parameters.h"

/* Of the second galaxy relative to the first. */
typedef struct {
    double position[3], velocity[3];
} Encounter;

/* From the [orbit] section. `attraction` is G times the sum of the masses, and `size` the sum of the
 * half-mass radii, from which the separation follows if it was not given. */
bool orbit_start(const Parameters *parameters, double attraction, double size, Encounter *start,
                 Error *error);

typedef struct {
    double pericentre, eccentricity;
    double time; /* until the next pericentre; negative if the last one has passed for good */
} Approach;

/* What two point masses would do. */
Approach orbit_approach(const Encounter *encounter, double attraction);
