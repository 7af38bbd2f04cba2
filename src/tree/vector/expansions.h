/* The generated operators of one order, applied to whole lists. order/expansions.c is compiled for each. */
#pragma once

#include "tree/vector/lists.h"

enum { MOST_LOCAL_TERMS = (ORDER_HIGHEST + 1) * (ORDER_HIGHEST + 2) * (ORDER_HIGHEST + 3) / 6 };

/* A Taylor series of the far field about a sink's centre, scaled by its radius. */
typedef struct {
    float term[MOST_LOCAL_TERMS + 3];
} Local;

/* How much of a node's series M2P sums. */
typedef enum { TIER_QUADRUPOLE, TIER_FULL, TIER_COUNT } Tier;

typedef struct {
    SourceList nodes;
    bool reached; /* by the spline, from any of the leaf's bodies */
} MultipoleList;

typedef struct {
    /* The moments of a leaf, from offsets to its centre. */
    void (*p2m)(const Node *leaf, const Points *points, size_t count, float *moments);

    /* The moments of a node, from those of its children. */
    void (*m2m)(const Forest *forest, size_t node);

    /* M2L and P2L: adds both lists to the sink's expansion. */
    void (*add_to_local)(const Forest *forest, const Method *method, const SourceList *nodes,
                         const PointList *points, const Sink *sink, Local *local);

    void (*l2l)(const Sink *parent, const Local *from, const Sink *child, Local *to);

    /* Acceleration and potential at a vector of offsets from the sink's centre. */
    void (*l2p)(const Sink *sink, const Local *local, const vfloat offset[3], vfloat field[4]);

    /* Sets the field of each body to that of the nodes. */
    void (*m2p)(const Forest *forest, const Method *method, const MultipoleList lists[TIER_COUNT],
                SinkLeaf *leaf);

    /* Fixed prices in body pairs, which weigh the interaction counts: a node or a body into an expansion,
     * and a node to a body. */
    float m2l_cost, p2l_cost, m2p_cost[TIER_COUNT];
} Expansions;

/* By order. */
extern const Expansions *const FOR_ISA(expansions)[ORDER_HIGHEST + 1];
