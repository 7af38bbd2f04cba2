#include "io/table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/text.h"
#include "mpi/comm.h"

static bool end_row(const Table *table, Error *error)
{
    if (comm_rank() == 0 && (!table->file || fputc('\n', table->file) == EOF || fflush(table->file)))
        error_failure(error, "cannot write %s: %s; make room, or choose another output.dir", table->path,
                      strerror(errno));
    return comm_agree(error);
}

bool table_open(Table *table, const char *folder, const char *name, const char *header, Error *error)
{
    *table = (Table){.path = memory_printf("%s/%s", folder, name)};
    if (comm_rank() == 0)
        table->file = fopen(table->path, "a");
    if (comm_total(table->file && ftell(table->file) > 0))
        return true;
    if (table->file)
        fputs(header, table->file);
    return end_row(table, error);
}

bool table_append(const Table *table, const double *values, size_t count, Error *error)
{
    for (size_t v = 0; v < count && table->file; v++) {
        if (v)
            fputc(',', table->file);
        fputs(digits_of(values[v]).text, table->file);
    }
    return end_row(table, error);
}

void table_close(Table *table)
{
    if (table->file)
        fclose(table->file);
    free(table->path);
    *table = (Table){0};
}
