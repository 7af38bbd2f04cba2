/* One of a run's CSV logs, read back. The first column is the time. */
#pragma once

#include <stddef.h>

#include "core/error.h"

typedef struct {
    char **names;
    size_t columns, rows;
    double *values; /* row by row */
} LogFile;

/* A file that is not there yet has no columns, and a last line that is still being written is left out. Free
 * it also after a failure. */
bool log_file_read(const char *folder, const char *name, LogFile *log, Error *error);
void log_file_free(LogFile *log);

/* `columns` if there is none of that name. */
size_t log_file_column(const LogFile *log, const char *name);

static inline double log_file_value(const LogFile *log, size_t row, size_t column)
{
    return log->values[row * log->columns + column];
}
