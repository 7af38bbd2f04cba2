/* This rank's trees. Bodies are grouped by softening length, with the massless ones apart, and each
 * massive group is a kd-tree stored as a heap: node 1 is the root and node i has children 2i and 2i + 1.
 * Building reorders the bodies so that each node owns one contiguous range. */
#pragma once

#include "tree/kernels.h"

typedef struct {
    Span span;
    double softening;
    bool massive;
} Group;

typedef struct KdHeap {
    Group groups[2 * TYPE_COUNT];
    size_t group_count;
    Forest forest;
    uint32_t roots[TYPE_COUNT];
    uint32_t *index; /* a permutation while building, and then the sinks */
    size_t index_capacity, node_capacity;
} KdHeap;

/* Reorders the bodies into groups, and builds no trees: all that the direct sum needs. */
void kdheap_group(KdHeap *heap, Bodies *bodies, const double softening[TYPE_COUNT]);

/* Reorders the bodies into groups and leaves. The nodes are not valid until the next refit. */
void kdheap_build(KdHeap *heap, const Kernels *kernels, const Method *method, Bodies *bodies,
                  const double softening[TYPE_COUNT]);

/* The same for bodies that an earlier heap has put in order. They and their results stay as they are. */
void kdheap_adopt(KdHeap *heap, const Bodies *bodies, const double softening[TYPE_COUNT], int order);

/* Recomputes centres, radii and moments after bodies moved, keeping the leaves as they are. */
void kdheap_refit(KdHeap *heap, const Kernels *kernels, const Method *method, const Bodies *bodies);

/* The bodies of this level and above, in the order of the heap. */
Sinks kdheap_select(KdHeap *heap, Bodies *bodies, int level);

void kdheap_free(KdHeap *heap);
