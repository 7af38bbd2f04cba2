/* A CSV log in a run's folder. Rank 0 writes it, a whole row at a time. Every function is collective. */
#pragma once

#include <stdio.h>

#include "core/error.h"

typedef struct {
    FILE *file; /* on rank 0 */
    char *path;

    /* On rank 0, for each of the file's columns: which of a row's values it takes. NULL for all, in order. */
    size_t *source, columns;
} Table;

/* `header` names the columns, with commas between them. The first is the time. A table that has
 * rows already is continued with the columns that it has. */
bool table_open(Table *table, const char *folder, const char *name, const char *header, Error *error);
bool table_append(const Table *table, const double *values, size_t count, Error *error);

/* Also takes a zeroed table. */
void table_close(Table *table);
