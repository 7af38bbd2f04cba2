/* The lists of a walk. They grow as needed, and have room for a whole vector past their end. */
#pragma once

#include <stdlib.h>

#include "core/memory.h"
#include "tree/vector/batch.h"

typedef struct {
    uint32_t *id;
    size_t count, capacity;
} NodeList;

typedef struct {
    Points *points;
    size_t count, capacity; /* in vectors */
} PointList;

/* Nodes as a sink sees them, in columns. Passing these on costs far less than gathering them again from the
 * forest. Expansions need only the first SERIES_COLUMNS. */
enum {
    SOURCE_X,
    SOURCE_Y,
    SOURCE_Z,
    SOURCE_RADIUS,
    SOURCE_MASS,
    SOURCE_SOFTENING,
    SOURCE_ID,
    SERIES_COLUMNS,
    SOURCE_SPREAD = SERIES_COLUMNS,
    SOURCE_CHILD,
    SOURCE_COLUMNS
};
typedef struct {
    float *columns;
    size_t count, capacity;
} SourceList;

ALWAYS_INLINE float *source_column(SourceList list, int column)
{
    return list.columns + (size_t)column * list.capacity;
}

ALWAYS_INLINE void reserve_nodes(NodeList *list, size_t more)
{
    if (list->count + more + LANES > list->capacity) {
        size_t capacity = list->capacity; /* a list whose address escaped could not stay in registers */
        list->id = memory_reserve(list->id, &capacity, list->count + more + LANES, sizeof *list->id);
        list->capacity = capacity;
    }
}

static inline SourceList enlarged_sources(SourceList old, size_t count)
{
    /* An odd number of cache lines, so that the columns use different sets. */
    SourceList list = {.count = old.count, .capacity = (count / 8 | 1) * 16 + 32};
    list.columns = memory_zeroed(list.capacity, SOURCE_COLUMNS * sizeof(float));
    for (int c = 0; c < SOURCE_COLUMNS && old.count; c++)
        memcpy(source_column(list, c), source_column(old, c), old.count * sizeof(float));
    free(old.columns);
    return list;
}

ALWAYS_INLINE void reserve_sources(SourceList *list, size_t more)
{
    if (__builtin_expect(list->count + more + LANES > list->capacity, 0))
        *list = enlarged_sources(*list, list->count + more);
}

ALWAYS_INLINE void push_nodes(NodeList *list, vint id, unsigned lanes)
{
    store(list->id + list->count, (vfloat)compress(id, lanes));
    list->count += count_bits(lanes);
}

/* One vector of a list. */
typedef struct {
    vfloat column[SOURCE_COLUMNS];
} Sources;

ALWAYS_INLINE Sources load_sources(SourceList list, size_t first)
{
    Sources sources;
#pragma GCC unroll 16
    for (int c = 0; c < SOURCE_COLUMNS; c++)
        sources.column[c] = load(source_column(list, c) + first);
    return sources;
}

ALWAYS_INLINE void push_sources(SourceList *list, int columns, const Sources *sources, unsigned lanes)
{
#pragma GCC unroll 16
    for (int c = 0; c < columns; c++)
        store(source_column(*list, c) + list->count, (vfloat)compress((vint)sources->column[c], lanes));
    list->count += count_bits(lanes);
}

ALWAYS_INLINE Nodes nodes_of(const Sources *sources)
{
    const vfloat *c = sources->column;
    return (Nodes){c[SOURCE_X],      c[SOURCE_Y],    c[SOURCE_Z],         c[SOURCE_RADIUS],
                   c[SOURCE_SPREAD], c[SOURCE_MASS], c[SOURCE_SOFTENING], (vint)c[SOURCE_CHILD]};
}

ALWAYS_INLINE const uint32_t *source_ids(SourceList list)
{
    return (const uint32_t *)source_column(list, SOURCE_ID);
}

/* Fills the last vector with massless copies of the first source. */
ALWAYS_INLINE void pad_sources(SourceList list)
{
    if (!list.count)
        return;
#pragma GCC unroll 16
    for (int c = 0; c < SERIES_COLUMNS; c++) {
        float *column = source_column(list, c);
        store(column + list.count, c == SOURCE_MASS ? splat(0) : permute(load(column), (vint){0}));
    }
}
