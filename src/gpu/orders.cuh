/* The kernels that depend on the order of expansion. order/kernels.cu is compiled for each. */
#pragma once

#include "gpu/replica.cuh"

struct WalkTask {
    Forest sources;
    Method method;
    Acceptance rule;
    GpuTuning tuning;
    bool remote; /* as in Walk */

    Columns bodies;
    const uint32_t *sinks;
    const SinkRun *batches;
    Tally *tally;
    WalkReport *report;
    char *scratch; /* a share for each warp */
};

struct OrderKernels {
    /* As in Kernels. */
    void (*fit_nodes)(const Forest *forest, const Method *method, uint32_t root, Span run, double softening);

    /* Starts no more warps than there may be batches, and finds them their scratch space. */
    void (*walk)(WalkTask task, size_t most_batches, Block *scratch);
};

const OrderKernels *kernels_1_gpu(void), *kernels_4_gpu(void), *kernels_5_gpu(void), *kernels_6_gpu(void),
    *kernels_7_gpu(void);
