/* The part of a forest that another rank needs, in one block of bytes: its locally essential tree
 * (Salmon 1991, "Parallel hierarchical N-body methods"). */
#pragma once

#include "tree/kernels.h"

typedef struct {
    void *data;
    size_t bytes;
} Package;

/* The top few levels, and below them whatever the demand needs; it may have no boxes.
 * The package is the larger the more it holds. The caller frees its data. */
Package package_pack(const Forest *forest, const Demand *demand, const Kernels *kernels,
                     const Method *method);

/* Whether the demand can take every node that the package has pruned. */
bool package_suffices(Package package, const Demand *demand, const Kernels *kernels, const Method *method);

/* One tree for each softening length, so that a walk takes a distant group of ranks as one node. The list is
 * halved as the ranks' domains are. A package may be without data. */
Forest package_join(const Package *packages, size_t count, const Kernels *kernels, const Method *method);
void package_free_joined(const Forest *forest);
