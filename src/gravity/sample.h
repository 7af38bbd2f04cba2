/* The real force error, measured on a few bodies against exact sums. Functions are collective. */
#pragma once

#include "gravity/direct.h"
#include "gravity/gravity.h"

typedef struct {
    size_t count; /* on this rank */
    uint32_t *index;
    Bodies *bodies; /* copies of their positions, masses, types and accelerations */
    ExactForce *exact;
    uint64_t population[TYPE_COUNT]; /* from which it was drawn */
} Sample;

/* Where contributions cancel, an error is measured against this fraction of their summed sizes instead of
 * the acceleration. It is larger at the highest accuracies, where float rounding would be all that
 * is left. */
static inline double force_floor(double accuracy) { return 3e-7 / accuracy > 1e-3 ? 3e-7 / accuracy : 1e-3; }

/* About `size` bodies, shared among the types and spread evenly through the trees, and the heaviest bodies.
 * It is valid until the bodies move. */
Sample sample_draw(const Direct *direct, size_t size, double total_mass, uint64_t seed);

/* Copies the bodies' present results, from wherever they are. Not collective. */
void sample_refresh(Sample *sample, const Residence *residence);

ForceError sample_measure(const Sample *sample, double accuracy);

void sample_free(Sample *sample);
