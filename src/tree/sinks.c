#include "tree/sinks.h"

#include "core/memory.h"
#include "tree/forest.h"

typedef struct {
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
    const size_t middle = heap_middle(run.span);
    divide(pieces, (SinkRun){{run.span.first, middle}, run.softening});
    divide(pieces, (SinkRun){{middle, run.span.end}, run.softening});
}

SinkRun *sinks_divide(const Sinks *sinks, size_t most, size_t *count)
{
    Pieces pieces = {.most = most > LEAF_SIZE ? most : LEAF_SIZE};
    for (size_t r = 0; r < sinks->run_count; r++)
        divide(&pieces, sinks->runs[r]);
    *count = pieces.count;
    return pieces.runs;
}
