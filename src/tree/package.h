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

/* The trees of several packages side by side. */
Forest package_join(const Package *packages, size_t count, const Method *method);
void package_free_joined(const Forest *forest);
