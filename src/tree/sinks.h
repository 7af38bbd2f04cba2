/* The bodies that want forces. The walk needs no tree of them, only their order:
 * heap_middle() divides any run into two compact halves. */
#pragma once

#include "core/bodies.h"
#include "core/threads.h"
#include "tree/method.h"

typedef struct {
    Span span;
    double softening;
} SinkRun;

typedef struct {
    Bodies *bodies; /* gives the positions and takes the results */
    const uint32_t *index;
    size_t count;
    SinkRun runs[2 * TYPE_COUNT]; /* of `index`, each in kd order */
    size_t run_count;

    /* By body. */
    const Coarse *force_scale; /* what its error is measured against */
    float *cost;               /* takes its interactions, counted in body pairs */
} Sinks;

/* Divides the runs until none has more than `most` bodies, or one leaf. The caller frees the result. */
SinkRun *sinks_divide(const Sinks *sinks, size_t most, size_t *count);
