#include "io/spectrum_table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "io/lines.h"
#include "io/text_fields.h"
#include "mpi/comm.h"

enum { FEWEST_ROWS = 8, MOST_ROWS = 1000000 };

/* How many numbers the line holds, or 0 if it holds anything else. */
static size_t take_numbers(Text line, char separator, char decimal_mark, double pair[2])
{
    Fields fields = fields_of(line, separator);
    size_t count = 0;
    for (Text field; fields_next(&fields, &field);) {
        if (field.length && !text_to_number(field, decimal_mark, count < 2 ? &pair[count] : &(double){0}))
            return 0;
        count += field.length > 0;
    }
    return count;
}

/* A line can be two numbers in only one of these ways. */
static size_t take_row(Text line, double pair[2])
{
    static const char styles[][2] = {{' ', '.'}, {',', '.'}, {';', '.'}, {';', ','}, {' ', ','}};
    size_t most = 0;
    for (size_t s = 0; s < sizeof styles / sizeof *styles; s++) {
        const size_t count = take_numbers(line, styles[s][0], styles[s][1], pair);
        if (count == 2)
            return count;
        most = count > most ? count : most;
    }
    return most;
}

static bool take_header(Text line, const char *path, SpectrumTable *table, Error *error)
{
    static const char redshift[] = "at redshift z=";
    char *words = text_copy(line);
    const char *stated = strcasestr(words, redshift);
    if (stated)
        table->redshift = strtod(stated + strlen(redshift), NULL);
    if (strcasestr(words, "1/Mpc") && !strcasestr(words, "h/Mpc"))
        error_input(error, "%s has k in 1/Mpc; write it with k in h/Mpc and P in (Mpc/h)^3", path);
    free(words);
    return error->status == STATUS_DONE;
}

static bool check_row(const SpectrumTable *table, const Lines *lines, Text line, size_t count,
                      const double pair[2], Error *error)
{
    const char *problem = count > 2    ? "has more than two columns, as a transfer function has"
                          : count != 2 ? "is not two numbers"
                          : !(pair[0] > 0 && pair[1] > 0 && isfinite(pair[0] + pair[1]))
                              ? "is not two positive numbers; logarithms will not do"
                          : table->rows && log(pair[0]) <= log(table->k[table->rows - 1])
                              ? "has no larger k, in its first column, than the row before it"
                          : table->rows == MOST_ROWS ? "comes after a million rows"
                                                     : NULL;
    return !problem ||
           error_input(error,
                       "%s:%" PRIu64 ": '%.*s' %s; give ic.spectrum one table of k in h/Mpc and P "
                       "in (Mpc/h)^3, such as CAMB's matterpower.dat or CLASS's pk.dat",
                       lines->source->path, lines->next.lines, TEXT_SHOWN(text_trim(line)), problem);
}

static void read_rows(const Source *source, SpectrumTable *table, Error *error)
{
    Lines lines;
    lines_open(&lines, source);
    size_t room[2] = {0};
    for (Text line; error->status == STATUS_DONE && lines_next(&lines, &line, error);) {
        double pair[2] = {0};
        const size_t count = line_is_row(line) ? take_row(line, pair) : 0;
        if (!table->rows && count < 2) {
            take_header(line, source->path, table, error);
        } else if (line_is_row(line) && check_row(table, &lines, line, count, pair, error)) {
            table->k = memory_reserve(table->k, &room[0], table->rows + 1, sizeof(double));
            table->power = memory_reserve(table->power, &room[1], table->rows + 1, sizeof(double));
            table->k[table->rows] = pair[0];
            table->power[table->rows++] = pair[1];
        }
    }
    lines_close(&lines);
}

bool spectrum_table_read(const char *path, SpectrumTable *table, Error *error)
{
    *table = (SpectrumTable){.redshift = NAN};
    Source source;
    if (source_open(&source, path, error))
        read_rows(&source, table, error);
    source_close(&source);
    if (table->rows < FEWEST_ROWS)
        error_input(error,
                    "%s has %zu rows of just two numbers, k and P; give ic.spectrum a table in UTF-8 text of "
                    "at least %d, with no other columns",
                    path, table->rows, FEWEST_ROWS);
    return comm_agree(error);
}

void spectrum_table_free(SpectrumTable *table)
{
    free(table->k);
    free(table->power);
}
