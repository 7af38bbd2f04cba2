/* The bodies that want forces. They need no tree of their own: they divide where the heap divides. */
#pragma once

#include "core/bodies.h"
#include "core/threads.h"
#include "tree/forest.h"
#include "tree/method.h"

typedef struct {
    Span span; /* of the index, which ascends */
    Span node; /* the bodies of a node that holds them */
    double softening;
} SinkRun;

/* The first place in a span of the index whose body is not below this one. */
static inline size_t sinks_first_from(const uint32_t *index, Span span, size_t body)
{
    while (span.first < span.end) {
        const size_t middle = (span.first + span.end) / 2;
        span = index[middle] < body ? (Span){middle + 1, span.end} : (Span){span.first, middle};
    }
    return span.first;
}

/* Two halves, neither empty, of a run of more than LEAF_SIZE sinks. */
static inline void sinks_halve(const uint32_t *index, SinkRun run, SinkRun halves[2])
{
    for (;;) {
        const size_t body = heap_middle(run.node);
        const bool all = run.span.end - run.span.first == run.node.end - run.node.first;
        const size_t middle =
            all ? run.span.first + (body - run.node.first) : sinks_first_from(index, run.span, body);
        halves[0] = (SinkRun){{run.span.first, middle}, {run.node.first, body}, run.softening};
        halves[1] = (SinkRun){{middle, run.span.end}, {body, run.node.end}, run.softening};
        if (middle > run.span.first && middle < run.span.end)
            return;
        if (middle == run.span.first)
            run = halves[1];
        else
            run = halves[0];
    }
}

typedef struct {
    Bodies *bodies; /* gives the positions and takes the results */
    const uint32_t *index;
    size_t count;
    SinkRun runs[2 * TYPE_COUNT];
    size_t run_count;

    /* By body. */
    const Coarse *force_scale; /* what its error is measured against */
    float *cost;               /* takes its interactions, counted in body pairs; may be NULL */

    double *interactions; /* each walk adds their total, a whole number */
} Sinks;

/* Divides the runs until none has more than `most` bodies, or one leaf. The caller frees the result. */
SinkRun *sinks_divide(const Sinks *sinks, size_t most, size_t *count);
