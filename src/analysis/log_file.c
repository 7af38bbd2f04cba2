#include "analysis/log_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/text.h"

/* Within quotes a comma is part of the name, and two quotes are one. */
static void read_names(Text line, LogFile *log)
{
    log->names = memory_allocate(line.length + 1, sizeof *log->names);
    for (size_t at = 0; at <= line.length; at++) {
        char *name = log->names[log->columns++] = memory_zeroed(line.length - at + 1, 1);
        for (bool quoted = false; at < line.length && (quoted || line.start[at] != ','); at++) {
            if (line.start[at] != '"' || (quoted && line.start[at + 1] == '"' && ++at))
                *name++ = line.start[at];
            else
                quoted = !quoted;
        }
    }
}

static bool read_row(Text line, LogFile *log, size_t *capacity)
{
    log->values = memory_reserve(log->values, capacity, (log->rows + 1) * log->columns, sizeof(double));
    for (size_t column = 0; column < log->columns; column++)
        if (!text_to_number(text_trim(text_take(&line, ',')), '.',
                            &log->values[log->rows * log->columns + column]))
            return false;
    log->rows++;
    return !line.length;
}

bool log_file_read(const char *folder, const char *name, LogFile *log, Error *error)
{
    *log = (LogFile){0};
    char *path = memory_printf("%s/%s", folder, name), *line = NULL;
    FILE *file = fopen(path, "r");
    if (!file && errno != ENOENT)
        error_input(error, "cannot read %s: %s", path, strerror(errno));
    size_t line_capacity = 0, capacity = 0, number = 0;
    for (ssize_t length; file && error->status == STATUS_DONE &&
                         (length = getline(&line, &line_capacity, file)) > 0 && line[length - 1] == '\n';) {
        const Text text = text_trim((Text){line, (size_t)length});
        if (!number++)
            read_names(text, log);
        else if (text.length && !read_row(text, log, &capacity))
            error_input(
                error,
                "%s:%zu: expected %zu numbers between commas, as the run wrote them; mend or remove the line",
                path, number, log->columns);
    }
    if (file)
        fclose(file);
    free(line);
    free(path);
    return error->status == STATUS_DONE;
}

void log_file_free(LogFile *log)
{
    for (size_t column = 0; column < log->columns; column++)
        free(log->names[column]);
    free(log->names);
    free(log->values);
    *log = (LogFile){0};
}

size_t log_file_column(const LogFile *log, const char *name)
{
    size_t column = 0;
    while (column < log->columns && strcmp(log->names[column], name) != 0)
        column++;
    return column;
}
