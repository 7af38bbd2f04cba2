/* P2P: the near field, body by body. */
#pragma once

#include "tree/vector/expansions.h"

typedef struct {
    Kernel kernel;
    const RangeSplit *split; /* NULL for all of gravity */
    int tier;                /* of the split's polynomials */
    bool rough;              /* see accept_rough_pairs */
} PairLaw;

/* Both add the points to the field of each body of the leaf. */

/* For points that are all beyond the spline's reach and the sink's blur. */
void FOR_ISA(add_distant_pairs)(PairLaw law, const PointList *list, SinkLeaf *leaf);

/* For any points. Returns false if two bodies are within the sink's blur. */
bool FOR_ISA(add_close_pairs)(PairLaw law, const PointList *list, const Sink *sink, SinkLeaf *leaf);
