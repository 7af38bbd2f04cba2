/* One forest out of the packages of all other ranks. */
#pragma once

#include "tree/package.h"

/* Of one rank. Any of them may be without data. */
typedef struct {
    Package top, question, answer;
    size_t holder; /* the rank whose top has the nodes that the question names */
} Dealings;

/* One tree for each softening length, so that a walk takes a distant group of ranks as one node. The list is
 * halved as the ranks' domains are. */
Forest join_packages(const Dealings *ranks, size_t count, const Kernels *kernels, const Method *method);
void join_free(const Forest *forest);
