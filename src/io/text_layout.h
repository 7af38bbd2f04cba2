/* How a text table is written, found from the lines before its rows and from its first rows. */
#pragma once

#include "io/lines.h"
#include "io/notes.h"
#include "io/text_columns.h"

typedef struct {
    Columns columns;
    char separator, decimal_mark;
    Notes notes;
} TextLayout;

/* Leaves `lines` at the first row. `names` is input.columns, or NULL. */
bool text_layout_find(Lines *lines, const char *names, TextLayout *layout, Error *error);
