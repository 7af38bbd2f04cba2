#include "tree/sinks.h"

#include "core/memory.h"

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
