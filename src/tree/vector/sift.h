/* Sorting a sink's undecided sources into interaction lists, a vector at a time. */
#pragma once

#include "tree/lane/acceptance.h"
#include "tree/vector/expansions.h"

/* What a sink leaves to its parts. */
typedef struct {
    SourceList sources; /* about its centre */
    NodeList pending;   /* further nodes, still to be gathered */
    double centre[3];
    float gathered_at; /* the radius of the widest sink that the offsets have been through */
} Undecided;

typedef struct {
    const Forest *forest;
    const Method *method;
    NodeList queue;
    SourceList gathered, m2l;
    MultipoleList m2p[TIER_COUNT];
    NodeList distant_p2p, close_p2p, wide_leaves;
    PointList points; /* for P2L */
    float pair_reach; /* under a split, no pair in the p2p lists is farther apart */
} Sifter;

/* Adds what the sink can take into its local expansion to m2l and points, opening sources that are
 * wider than the sink. The rest are kept for its parts. */
void FOR_ISA(sift_far)(Sifter *sifter, const Sink *sink, const Undecided *undecided, Undecided *kept);

/* Decides every source, into m2p and p2p. Gives up once it has looked at more than `budget`. */
bool FOR_ISA(sift_near)(Sifter *sifter, const Sink *sink, const SinkLeaf *leaf, const Undecided *undecided,
                        size_t budget);
