#include "io/table.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/memory.h"
#include "core/text.h"
#include "io/text_fields.h"
#include "mpi/comm.h"

static bool end_row(const Table *table, Error *error)
{
    if (comm_rank() == 0 && (!table->file || fputc('\n', table->file) == EOF || fflush(table->file)))
        error_failure(error, "cannot write %s: %s; make room, or choose another output.dir", table->path,
                      strerror(errno));
    return comm_agree(error);
}

/* SIZE_MAX if there is none. A comma within quotes is part of a name. */
static size_t column_named(const char *header, Text name)
{
    Fields fields = fields_of(text_of(header), ',');
    size_t column = 0;
    for (Text field; fields_next(&fields, &field); column++)
        if (field.length == name.length && !memcmp(field.start, name.start, name.length))
            return column;
    return SIZE_MAX;
}

/* Only where the file's first line is another header, as in a run that an earlier release began. */
static void match_columns(Table *table, const char *header)
{
    char *line = NULL;
    const ssize_t length = getline(&line, &(size_t){0}, table->file);
    const Text own = text_trim((Text){line, length > 0 ? (size_t)length : 0});
    Fields fields = fields_of(own, ',');
    if (own.length && !text_is(own, header)) {
        table->source = memory_allocate(own.length + 1, sizeof *table->source);
        for (Text name; fields_next(&fields, &name);)
            table->source[table->columns++] = column_named(header, name);
    }
    free(line);
    fseek(table->file, 0, SEEK_END);
}

bool table_open(Table *table, const char *folder, const char *name, const char *header, Error *error)
{
    *table = (Table){.path = memory_printf("%s/%s", folder, name)};
    if (comm_rank() == 0)
        table->file = fopen(table->path, "a+");
    struct stat status;
    const bool continued = table->file && !fstat(fileno(table->file), &status) && status.st_size > 0;
    if (continued)
        match_columns(table, header);
    if (comm_total(continued))
        return true;
    if (table->file)
        fputs(header, table->file);
    return end_row(table, error);
}

bool table_append(const Table *table, const double *values, size_t count, Error *error)
{
    for (size_t c = 0; c < (table->source ? table->columns : count) && table->file; c++) {
        const size_t v = table->source ? table->source[c] : c;
        if (c)
            fputc(',', table->file);
        fputs(digits_of(v < count ? values[v] : NAN).text, table->file);
    }
    return end_row(table, error);
}

void table_close(Table *table)
{
    if (table->file)
        fclose(table->file);
    free(table->source);
    free(table->path);
    *table = (Table){0};
}
