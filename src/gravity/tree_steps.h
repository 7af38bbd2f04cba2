/* The steps of a tree evaluation that the CPU and a GPU each take in their own way. */
#pragma once

#include "gravity/tree_forces.h"

struct TreeSteps {
    /* Reorders the bodies into leaves. */
    void (*build)(TreeForces *tree);

    /* Fits the nodes, and selects and counts the sinks. */
    void (*prepare)(TreeForces *tree, int level);

    /* Walks this rank's trees. If there are other ranks, it takes every stage of an exchange with them, and
     * returns that. */
    Exchange *(*walk_own)(TreeForces *tree);
    void (*walk_remote)(TreeForces *tree, const Forest *remote, Exchange *exchange);

    void (*add_mesh)(TreeForces *tree, double times);

    /* Sets the sinks' force scales. Returns their interactions. */
    double (*remember)(TreeForces *tree, const ScaleRule *rule);
};

extern const TreeSteps tree_steps_cpu, tree_steps_gpu;
