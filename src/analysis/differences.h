/* How far two sets of bodies differ, matched by ID. */
#pragma once

#include "core/bodies.h"
#include "core/error.h"

/* Of the lengths of the differences in one vector. The median and the percentile are good to 3%. */
typedef struct {
    double rms, median, p99, largest;
    uint64_t largest_id;
    double scale; /* the rms distance of the first set's vectors from their mean */
} Difference;

typedef struct {
    uint64_t matched, unmatched[2];
    Difference position, velocity;
} Comparison;

/* Collective. Moves the bodies of both among the ranks. `names` are for messages. Positions are
 * compared with their nearest image in a box of that side, unless it is 0. */
bool bodies_compare(Bodies *const sets[2], double box, const char *const names[2], Comparison *comparison,
                    Error *error);
