#include "tree/sinks.h"

#include "core/memory.h"
#include "tree/forest.h"

static size_t first_from(const uint32_t *index, Span span, size_t body)
{
    while (span.first < span.end) {
        const size_t middle = (span.first + span.end) / 2;
        span = index[middle] < body ? (Span){middle + 1, span.end} : (Span){span.first, middle};
    }
    return span.first;
}

void sinks_halve(const uint32_t *index, SinkRun run, SinkRun halves[2])
{
    for (;;) {
        const size_t body = heap_middle(run.node);
        const bool all = run.span.end - run.span.first == run.node.end - run.node.first;
        const size_t middle =
            all ? run.span.first + (body - run.node.first) : first_from(index, run.span, body);
        halves[0] = (SinkRun){{run.span.first, middle}, {run.node.first, body}, run.softening};
        halves[1] = (SinkRun){{middle, run.span.end}, {body, run.node.end}, run.softening};
        if (middle > run.span.first && middle < run.span.end)
            return;
        run = halves[middle == run.span.first];
    }
}

typedef struct {
    const uint32_t *index;
    SinkRun *runs;
    size_t count, capacity, most;
} Pieces;

static void divide(Pieces *pieces, SinkRun run)
{
    if (run.span.end - run.span.first <= pieces->most) {
        pieces->runs = memory_reserve(pieces->runs, &pieces->capacity, pieces->count + 1, sizeof run);
        pieces->runs[pieces->count++] = run;
        return;
    }
    SinkRun halves[2];
    sinks_halve(pieces->index, run, halves);
    divide(pieces, halves[0]);
    divide(pieces, halves[1]);
}

SinkRun *sinks_divide(const Sinks *sinks, size_t most, size_t *count)
{
    Pieces pieces = {.index = sinks->index, .most = most > LEAF_SIZE ? most : LEAF_SIZE};
    for (size_t r = 0; r < sinks->run_count; r++)
        divide(&pieces, sinks->runs[r]);
    *count = pieces.count;
    return pieces.runs;
}
