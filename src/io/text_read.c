/* Text tables: a body on each row. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/reader.h"
#include "io/text_fields.h"
#include "io/text_layout.h"
#include "mpi/comm.h"

enum { DEFAULT_TYPE = 1 };

typedef struct {
    Lines lines;
    TextLayout layout;
    bool closed; /* whether this rank has seen the closing note */
} TextTable;

static bool recognises(const Source *source) { return !memchr(source->head, 0, source_head(source).length); }

static bool open_text(void *state, const Source *source, const InputSettings *input, Contents *contents,
                      Error *error)
{
    TextTable *table = state;
    lines_open(&table->lines, source);
    if (!text_layout_find(&table->lines, input->columns, &table->layout, error))
        return false;
    contents->format = "text table";
    contents->header = notes_header(&table->layout.notes);
    contents->has_ids = table->layout.columns.uses[ROLE_ID];
    return true;
}

/* Tables that were joined with cat keep their headers, which must agree. */
static bool check_comment(void *state, Text line, Error *error)
{
    TextTable *table = state;
    table->closed |= is_closing_note(line);
    const Columns names = columns_from_names(line);
    char *problem = columns_problem(&names);
    const Columns *columns = &table->layout.columns;
    if (!problem && names.count == columns->count && columns_first_clash(&names, columns) < names.count)
        error_input(error,
                    "%s has a second header, '%.*s', with another order of columns; give all rows one order",
                    table->lines.source->path, TEXT_SHOWN(text_trim(line)));
    free(problem);
    return error->status == STATUS_DONE;
}

static void survey(void *state, Contents *contents, Error *error)
{
    TextTable *table = state;
    const uint64_t rows = contents->counts[DEFAULT_TYPE] =
        lines_count_rows(&table->lines, check_comment, table, error);
    double noted = 0;
    for (int type = 0; type < TYPE_COUNT; type++)
        noted += table->layout.notes.counts[type];
    if (noted > 0 && (!comm_total(table->closed) || noted != (double)rows))
        error_input(error,
                    "%s is truncated or edited: it has %" PRIu64
                    " rows, and was written with %.0f and a line '# orbis end'; copy it again, or delete its "
                    "'# orbis bodies_of_type' lines",
                    table->lines.source->path, rows, noted);
}

static bool take_field(Text field, Role role, char decimal_mark, const Batch *batch, size_t i)
{
    if (role <= ROLE_MASS) {
        double *column = role == ROLE_MASS ? batch->mass
                         : role < ROLE_VX  ? batch->position[role]
                                           : batch->velocity[role - ROLE_VX];
        return text_to_number(field, decimal_mark, &column[i]);
    }
    if (role == ROLE_ID)
        return text_to_count(field, decimal_mark, &batch->id[i]);
    uint64_t type;
    if (!text_to_count(field, decimal_mark, &type) || type >= TYPE_COUNT)
        return false;
    batch->types[i] = (uint8_t)type;
    return true;
}

static bool refuse_field(const TextTable *table, Text field, Role role, Error *error)
{
    const char *expected = role == ROLE_ID     ? "a whole number from 0, in full if above 2^53"
                           : role == ROLE_TYPE ? "a whole number from 0 to 5"
                           : table->layout.decimal_mark == ','
                               ? "a number such as -1234,5, like those before it"
                               : "a number such as -1234.5";
    return error_input(error, "%s:%" PRIu64 ": %s is '%.*s'; write %s", table->lines.source->path,
                       table->lines.next.lines, role_names[role], TEXT_SHOWN(field), expected);
}

static bool take_row(const TextTable *table, Text row, const Batch *batch, size_t i, Error *error)
{
    const Columns *columns = &table->layout.columns;
    Fields fields = fields_of(row, table->layout.separator);
    size_t count = 0, filled = 0;
    for (Text field; fields_next(&fields, &field); count++) {
        const Role role = count < columns->count ? columns->roles[count] : ROLE_OTHER;
        if (role != ROLE_OTHER && !take_field(field, role, table->layout.decimal_mark, batch, i))
            return refuse_field(table, field, role, error);
        filled = field.length ? count + 1 : filled;
    }
    if (count < columns->count || filled > columns->count)
        return error_input(error,
                           "%s:%" PRIu64
                           ": the row has %zu fields, but %zu columns are named; correct the row, or name "
                           "every column",
                           table->lines.source->path, table->lines.next.lines, filled, columns->count);
    return true;
}

static bool read_text(void *state, const Batch *batch, Error *error)
{
    TextTable *table = state;
    for (int k = 0; k < 3 && !table->layout.columns.uses[ROLE_VX]; k++)
        memset(batch->velocity[k], 0, batch->count * sizeof(double));
    if (!lines_go_to_row(&table->lines, batch->first_of_file, error))
        return false;
    for (size_t i = 0; i < batch->count; i++) {
        Text row;
        if (!lines_next_row(&table->lines, &row, error))
            return lines_ran_out(&table->lines, error);
        if (!take_row(table, row, batch, i, error))
            return false;
    }
    return true;
}

static uint64_t line_of(void *state, uint64_t body)
{
    Lines *lines = &((TextTable *)state)->lines;
    Error ignored = {0};
    if (lines_go_to_row(lines, body, &ignored))
        lines_next_row(lines, &(Text){0}, &ignored);
    return lines->next.lines;
}

static void close_text(void *state) { lines_close(&((TextTable *)state)->lines); }

const Reader text_reader = {sizeof(TextTable), recognises, open_text, read_text, close_text, survey, line_of};
