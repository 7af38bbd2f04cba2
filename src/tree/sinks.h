/* The bodies that want forces. They need no tree of their own: they divide where the heap divides. */
#pragma once

#include "core/bodies.h"
#include "core/threads.h"
#include "tree/method.h"

typedef struct {
    Span span; /* of the index, which ascends */
    Span node; /* the bodies of a node that holds them */
    double softening;
} SinkRun;

/* Two halves, neither empty, of a run of more than LEAF_SIZE sinks. */
void sinks_halve(const uint32_t *index, SinkRun run, SinkRun halves[2]);

typedef struct {
    Bodies *bodies; /* gives the positions and takes the results */
    const uint32_t *index;
    size_t count;
    SinkRun runs[2 * TYPE_COUNT];
    size_t run_count;

    /* By body. */
    const Coarse *force_scale; /* what its error is measured against */
    float *cost;               /* takes its interactions, counted in body pairs */
} Sinks;

/* Divides the runs until none has more than `most` bodies, or one leaf. The caller frees the result. */
SinkRun *sinks_divide(const Sinks *sinks, size_t most, size_t *count);
