/* One thread's state in a walk, and the steps that walk.c takes at each sink. */
#pragma once

#include "tree/vector/entries.h"
#include "tree/vector/sift.h"

enum { DEPTH_LIMIT = 32 + LEAF_SIZE }; /* down the heap, and then a leaf one body at a time */

/* The bodies of a batch, in the solver's units. A sink is a span of them. */
typedef struct {
    double *position[3];
    float *limit;
    uint32_t *body;
} Batch;

typedef struct {
    const Walk *walk;
    const Expansions *expansions;
    Batch batch;
    Sifter sifter;
    Undecided kept[DEPTH_LIMIT];
    PointList near;
    uint64_t interactions;
    bool foreign; /* the sources are another rank's or an image, and results add to those already there */
} Walker;

/* What a sink passes to its parts. */
typedef struct {
    const Local *local; /* NULL while the far field is zero */
    const Sink *about;  /* the sink whose expansion that is */
    const Undecided *undecided;
    float cost; /* for each body */
    int depth;
} Heritage;

/* Lanes past the end of the span are zero. */
ALWAYS_INLINE void load_sink_offsets(const Batch *batch, size_t first, size_t end, const double origin[3],
                                     vfloat offset[3])
{
    for (int k = 0; k < 3; k++)
        offset[k] = load_offsets(batch->position[k] + first, 1, origin[k]);
    if (__builtin_expect(end - first < LANES, 0))
        for (int k = 0; k < 3; k++)
            offset[k] = where(first_lanes(end - first), offset[k]);
}

/* Completes sinks whose spans and softening are set. Taken together, their chains of instructions overlap. */
void FOR_ISA(measure_sinks)(const Batch *batch, const Method *method, Sink *sinks, size_t count);

/* Bodies within a leaf are in no order, so one that must be split is first parted at its centre. Returns
 * where. */
size_t FOR_ISA(part_leaf)(const Batch *batch, const Sink *sink);

/* Takes the undecided sources body by body, and delivers the results. Returns false if the leaf is too wide:
 * its lists grow long, or its float offsets blur a close pair. */
bool FOR_ISA(finish_leaf)(Walker *walker, const Sink *sink, const Heritage *own);

/* Delivers the expansion alone. Another rank's trees often need no more, even for a large sink. */
void FOR_ISA(finish_far)(Walker *walker, const Sink *sink, const Heritage *own);
