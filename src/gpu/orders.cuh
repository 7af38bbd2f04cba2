/* The kernels that depend on the order of expansion. The sources in order/ are compiled for each. */
#pragma once

#include "gpu/replica.cuh"

/* In a periodic box a walk takes several images of the sources, and the top bits of a source say which. */
enum { IMAGE_SHIFT = 27, MOST_IMAGES = 1 << (32 - IMAGE_SHIFT) };

struct WalkTask {
    Forest sources;
    Method method;
    Acceptance rule;
    GpuTuning tuning;
    bool foreign;              /* no source is a sink, and results add to those already there */
    bool accompanied;          /* by the copies of publish.cu */
    const double (*shifts)[4]; /* of each image, under a split */

    Columns bodies;
    const uint32_t *sinks;
    size_t sink_count;
    const SinkRun *batches;
    Tally *tally;
    WalkReport *report;

    /* These are the walk's own. */
    char *scratch;
    unsigned scratch_bytes; /* of each warp */
    void *offers;
    unsigned *offer_places; /* by ticket, from 1; or 0 until it is made */
    unsigned offer_room;
};

struct OrderKernels {
    /* As in Kernels. */
    void (*fit_nodes)(const Forest *forest, const Method *method, uint32_t root, Span run, double softening);

    void (*walk)(WalkTask task, WalkBlocks *blocks);
    void (*walk_short_range)(WalkTask task, WalkBlocks *blocks);
};

const OrderKernels *kernels_1_gpu(void), *kernels_4_gpu(void), *kernels_5_gpu(void), *kernels_6_gpu(void),
    *kernels_7_gpu(void);

inline const OrderKernels *kernels_for(const Method *method)
{
    const OrderKernels *(*const by_order[ORDER_HIGHEST + 1])(void) = {
        NULL, kernels_1_gpu, NULL, NULL, kernels_4_gpu, kernels_5_gpu, kernels_6_gpu, kernels_7_gpu};
    return by_order[method->order]();
}
