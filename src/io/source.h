/* A file that is open for reading at any offset. */
#pragma once

#include <stdint.h>

#include "core/error.h"
#include "core/text.h"

enum { SOURCE_HEAD = 4096 };

typedef struct {
    char *path; /* NULL when it is not open */
    int descriptor;
    uint64_t size;
    char head[SOURCE_HEAD]; /* its first bytes, then zeros, by which its format is recognised */
} Source;

bool source_open(Source *source, const char *path, Error *error);

/* Does nothing to one that is all zero, or that failed to open. */
void source_close(Source *source);

bool source_read(const Source *source, uint64_t offset, size_t bytes, void *to, Error *error);

/* Fails, as a truncated file, unless it has this many bytes. */
bool source_reaches(const Source *source, double bytes, Error *error);

static inline Text source_head(const Source *source)
{
    return (Text){source->head, source->size < SOURCE_HEAD ? source->size : SOURCE_HEAD};
}
