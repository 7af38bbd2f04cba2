/* The wrap of a periodic box. Sinks take each image of the sources in a walk of their own, for which they are
 * moved the other way. So no node and no kernel knows of the wrap, and leaves may be as large as the box. */
#pragma once

#include <math.h>

#include "core/box.h"
#include "tree/split.h"

/* Multiples of the period along one axis, both included. */
typedef struct {
    int first, last;
} Images;

/* Those whose sources may come within the cut-off of a sink between `low` and `high`. */
static inline Images images_near(const RangeSplit *split, int axis, double low, double high)
{
    return (Images){(int)ceil((low - split->cutoff - split->high[axis]) / split->period),
                    (int)floor((high + split->cutoff - split->low[axis]) / split->period)};
}

/* Whether any source may be within the cut-off of a sink that has been moved here. */
static inline bool is_near_sources(const RangeSplit *split, const double position[3])
{
    return gap2_from(split->low, split->high, position) < (double)split->cutoff * split->cutoff;
}
