/* What package.c, which writes packages, shares with join.c, which reads them. */
#pragma once

#include "tree/package.h"

/* Of a top, a summary or an answer. Then come the nodes, roots first and numbered from 1, their moments, and
 * x, y, z and mass of the bodies. If its receiver can take a pruned node whole, that node's rank is NOBODY.
 */
#define NOBODY UINT32_MAX
typedef struct {
    size_t nodes, roots, bodies;
} Header;

typedef struct {
    Header *header;
    Node *nodes;
    float *moments;
    double *columns;
} Contents;

static inline Contents contents_of(Package package, size_t stride)
{
    Contents contents = {.header = package.data};
    contents.nodes = (Node *)(contents.header + 1);
    contents.moments = (float *)(contents.nodes + contents.header->nodes);
    contents.columns = (double *)(contents.moments + contents.header->nodes * stride);
    return contents;
}

/* Each becomes a root of the answer. */
typedef struct {
    uint32_t node;  /* in the forest of the rank that is asked */
    uint32_t place; /* in the top or summary that holds it, from 0 */
} Wanted;

/* The boxes follow the wanted nodes. */
typedef struct {
    size_t wanted_count, box_count, whole_count;
    Wanted wanted[];
} Question;
