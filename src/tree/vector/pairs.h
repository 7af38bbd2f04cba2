/* P2P: the near field, body by body. */
#pragma once

#include "tree/vector/expansions.h"

typedef struct {
    const Forest *forest;
    const Method *method;
    const Sink *sink;
    SinkLeaf *leaf;
    PointList *points; /* to work in */
    int tier;          /* of a split's polynomials */
} NearField;

/* Asks for the first of these leaves' bodies, some time before they are summed. */
void FOR_ISA(prefetch_pairs)(const Forest *forest, const NodeList *leaves);

/* Both add the bodies of some leaves to the field of the sink's. */

/* For bodies that are all beyond the spline's reach and the sink's blur. */
void FOR_ISA(add_distant_pairs)(const NearField *near, const NodeList *leaves);

/* For any bodies. Returns false if two are within the sink's blur. */
bool FOR_ISA(add_close_pairs)(const NearField *near, const NodeList *leaves);
