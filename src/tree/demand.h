/* What a rank's sinks need of other ranks' trees, in a few boxes. Everything is in the solver's units. */
#pragma once

#include "tree/sinks.h"

/* One escaper would give its whole box a limit so small that other ranks had to send everything.
 * So a box also promises, of each sink whose limit is below `usual`, that its limit is at least
 * falloff / (its distance from the anchor)^2: far bodies are only ever far from a source. */
typedef struct {
    double low[3], high[3], anchor[3];
    float least, usual, falloff;
    float softening;
} DemandBox;

/* The caller frees the result. */
DemandBox *demand_describe(const Sinks *sinks, const Method *method, size_t *count);

/* The same boxes as columns, for vector tests. */
typedef struct {
    size_t count;
    double *low[3], *high[3], *anchor[3];
    float *least, *usual, *falloff, *softening;
} Demand;

Demand demand_from(const DemandBox *boxes, size_t count);
void demand_free(Demand *demand);
