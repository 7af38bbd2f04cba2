/* The sources of a walk: trees whose bodies each share one softening length, so that every node has one
 * Green's function. A forest is either this rank's kd-heaps or the essential trees of the other ranks.
 * Nodes are in the solver's units (method.h), bodies in the user's. Node 0 is unused. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "core/threads.h"

enum { LEAF_SIZE = 16 };

/* Values of Node.child that no child has. A pruned node came without its children or bodies,
 * and cannot be opened. */
enum { NODE_LEAF = 0, NODE_PRUNED = 1 };

/* One cache line, which the walk reads as four doubles and four floats. */
typedef struct {
    double centre[3]; /* of mass */
    double radius;    /* encloses every body */
    float spread;     /* the mass-weighted mean of r^k, to the power 1 / k, for k = source_order() */
    float mass, softening;
    int32_t child; /* the second child follows the first */
    uint32_t first, count;
    float body_mass; /* of a full leaf whose bodies are known to weigh the same; otherwise 0 */
    uint32_t padding;
} Node;

/* A pruned node tells where to ask for the rest: its number in the forest of that rank. */
static inline void prune_node(Node *node, uint32_t number, uint32_t rank)
{
    node->child = NODE_PRUNED;
    node->first = number;
    node->count = rank;
}

typedef struct {
    Node *nodes;
    float *moments; /* a row for each node */
    uint32_t *roots;
    size_t node_count, root_count;
    const double *position[3], *mass;
} Forest;

/* Floats in a row of moments: those of degree 2 to order - 2, in whole quads. */
static inline size_t moment_stride(int order)
{
    return order < 4 ? 0 : (size_t)((order - 1) * order * (order + 1) / 6 - 1) / 4 * 4;
}

/* Where a run of more than LEAF_SIZE bodies divides, so that its leaves form a left-complete heap
 * in which only the last is short. */
static inline size_t heap_middle(Span run)
{
    const size_t leaves = (run.end - run.first + LEAF_SIZE - 1) / LEAF_SIZE;
    const size_t full = (size_t)1 << (63 - __builtin_clzll(leaves - 1));
    return run.first + LEAF_SIZE * (leaves - full / 2 < full ? leaves - full / 2 : full);
}
