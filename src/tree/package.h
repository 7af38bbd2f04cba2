/* Parts of a forest, each in one block of bytes. Every rank gets the top of every other's forest, and asks
 * for what its sinks need below that. Together they make its locally essential tree (Salmon 1991, "Parallel
 * hierarchical N-body methods"). The caller frees the data of every package. */
#pragma once

#include "tree/kernels.h"

typedef struct {
    void *data;
    size_t bytes; /* a multiple of 8 */
} Package;

/* A few levels, and below them what a poll of the ranks needs, but for its `excused` neediest boxes. The poll
 * has at most PACKAGE_POLL boxes, without parts. */
enum { PACKAGE_POLL = 64 };
Package package_top(const Forest *forest, const DemandBox *poll, size_t count, size_t excused,
                    const Kernels *kernels, const Method *method);

/* Lists a top's pruned nodes, and counts them. */
size_t package_pruned(Package top, const Node **nodes);

/* Names the nodes of a top that the demand cannot take whole, and describes the sinks near them. Empty if
 * there are none. */
Package package_ask(Package top, const Demand *demand, const Kernels *kernels, const Method *method);

/* The trees below those nodes, as deep as the sinks need. */
Package package_answer(const Forest *forest, Package question, const Kernels *kernels, const Method *method);
