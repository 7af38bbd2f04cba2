/* One file, opened by the reader that recognises it. */
#pragma once

#include "core/spans.h"
#include "io/reader.h"

typedef struct {
    Source source;
    const Reader *reader;
    void *state;
    Contents contents;
} InputFile;

/* Close it also after a failure. It must not be moved while it is open. */
bool input_file_open(InputFile *file, const char *path, const InputSettings *input, Error *error);
void input_file_close(InputFile *file);

/* Reads and checks the bodies `wanted` of the file, which become this rank's from index `at` on.
 * If the file has no IDs, they count up from `first_id`. */
bool input_file_read(InputFile *file, Span wanted, Bodies *bodies, size_t at, uint64_t first_id,
                     Error *error);
