/* Where a galaxy is densest, roughly, judged from a small sample. A search that began at the centre of mass
 * would lose the remnant of a satellite among its debris. */
#pragma once

#include "analysis/members.h"

typedef struct {
    double position[3];
    double density; /* weight over radius cubed */
    double reach;   /* of a sphere that holds the whole peak; 0 if the bodies there coincide */
    double spread;  /* the distance of the farthest body of the sample */
} DensityPeak;

/* Collective. There must be members on some rank. */
DensityPeak density_peak(const Members *members);
