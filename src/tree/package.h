/* Parts of a forest, each in one block of bytes. A rank gets the tops of other forests, or summaries of many
 * tops, and asks for what its sinks need below those. Together they make its locally essential tree (Salmon
 * 1991, "Parallel hierarchical N-body methods"). The caller frees the data of every package. */
#pragma once

#include "tree/kernels.h"

typedef struct {
    void *data;
    size_t bytes; /* a multiple of 8 */
} Package;

typedef struct {
    const Forest *forest;
    const Kernels *kernels;
    const Method *method;
} Offering;

/* So many levels below each root, and below them what a poll of the ranks needs, but for its neediest boxes.
 * The poll has at most PACKAGE_POLL boxes, without parts. */
enum { PACKAGE_POLL = 64 };
Package package_top(Offering own, int rank, int levels, const DemandBox *poll, size_t count);

/* Describes the sinks, as finely as it takes to summarise forests that lie about this place. */
Package package_demand(const Demand *demand, const double place[3]);

/* As much of some joined tops as those sinks need. */
Package package_summary(Offering tops, Package demand);

size_t package_nodes(Package package);

/* Lists and counts the pruned nodes of a top or a summary that may be too coarse. */
size_t package_doubts(Package top, const Node **nodes);

/* The rank that has the tree below such a node. */
int package_owner(const Node *doubt);

/* Names those of one rank's doubtful nodes that the demand cannot take whole, and describes the sinks near
 * them. Empty if there are none. */
Package package_ask(Package top, const Node *const *doubts, size_t count, const Demand *demand,
                    const Kernels *kernels, const Method *method);

/* The trees below those nodes, as deep as the sinks need. */
Package package_answer(Offering own, Package question);

/* Has the rest of a forest that ends in pruned nodes, and puts the trees below some in their places. */
typedef struct {
    void (*fetch)(void *context, const uint32_t *nodes, size_t count); /* which may repeat */
    void *context;
} Depot;

/* Fetches all that the answers to these questions will need. Empty ones are skipped. */
void package_stock_up(Offering own, Depot depot, const Package *questions, size_t count);
