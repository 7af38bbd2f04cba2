#include "io/text_layout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/text_fields.h"

enum { SAMPLE_ROWS = 1000, LONGEST_PREAMBLE = 100000, MOST_TITLES = 8 };

static bool is_number(Text field)
{
    return text_to_number(field, '.', &(double){0}) || text_to_number(field, ',', &(double){0});
}

typedef struct {
    char separator;
    size_t numbers, words;
    bool starts_with_number;
} Tally;

/* With the separator that gives the most numbers. Spaces come before commas, which may be decimal ones. */
static Tally tally_line(Text line)
{
    Tally best = {.separator = ' '};
    for (const char *separator = ";\t ,"; *separator; separator++) {
        Tally tally = {.separator = *separator};
        Fields fields = fields_of(line, *separator);
        for (Text field; fields_next(&fields, &field);) {
            const bool number = is_number(field);
            tally.starts_with_number |= number && !tally.numbers && !tally.words;
            tally.numbers += number;
            tally.words += !number && field.length;
        }
        if (*separator == ',' && best.numbers >= 3 && !best.words && (best.separator != ' ' || tally.words))
            break;
        if (tally.numbers > best.numbers)
            best = tally;
    }
    return best;
}

typedef struct {
    Columns header;
    uint64_t header_line; /* 0 if there is none */
    LinePlace first_row;
} Preamble;

/* Titles, comments and units may come before the rows. A line that has numbers and follows the header is
 * a row however odd it looks, so that a damaged first row is reported and not dropped. One that mixes
 * words and numbers is a title if a header soon follows it. */
static bool read_preamble(Lines *lines, Preamble *preamble, TextLayout *layout, Error *error)
{
    const char *path = lines->source->path;
    bool row_seen = false;
    int possible_titles = 0;
    Text line;
    for (LinePlace place = lines->next; place.lines < LONGEST_PREAMBLE && lines_next(lines, &line, error);
         place = lines->next) {
        if (!notes_take(&layout->notes, line, path, lines->next.lines, error))
            return false;
        const Tally tally = line_is_row(line) ? tally_line(line) : (Tally){0};
        if (!row_seen && (tally.starts_with_number ||
                          (tally.numbers && (preamble->header_line || tally.numbers >= tally.words)))) {
            row_seen = true;
            preamble->first_row = place;
        }
        if (tally.numbers >= 3 && tally.numbers >= tally.words) {
            layout->separator = tally.separator;
            const bool may_be_title = !preamble->header_line && !tally.starts_with_number && tally.words > 1;
            if (!may_be_title || ++possible_titles > MOST_TITLES)
                return true;
        }
        const Columns names = columns_from_names(line);
        /* A comment that mentions some columns does not displace a header that names them all. */
        if (columns_are_named(&names) &&
            (line_is_row(line) ||
             names.count - names.unknown >= preamble->header.count - preamble->header.unknown)) {
            *preamble = (Preamble){.header = names, .header_line = lines->next.lines};
            row_seen = false;
            layout->separator = 0;
        }
    }
    return layout->separator ||
           error_input(
               error,
               "%s holds no bodies: no line is a row of numbers between spaces, tabs, commas or semicolons",
               path);
}

/* As in 1,234 or -12,345,678, which mean one thing in England and another in France. */
static bool could_group_thousands(Text field)
{
    text_skip(&field, "-");
    const Text first = text_take(&field, ',');
    bool could = first.length >= 1 && first.length <= 3 && first.start[0] != '0';
    while (could && field.length)
        could = text_take(&field, ',').length == 3;
    return could;
}

/* A comma is the decimal mark only where the first rows have no point, and a number that proves it. With the
 * point, numbers that have a comma are refused. */
static char find_decimal_mark(Lines *lines, const TextLayout *layout, Error *error)
{
    char mark = '.';
    Text row;
    for (int r = 0; r < SAMPLE_ROWS && lines_next_row(lines, &row, error); r++) {
        Fields fields = fields_of(row, layout->separator);
        Text field;
        for (size_t c = 0; c < layout->columns.count && fields_next(&fields, &field); c++) {
            if (layout->columns.roles[c] == ROLE_OTHER)
                continue;
            if (memchr(field.start, '.', field.length))
                return mark;
            if (memchr(field.start, ',', field.length) && !could_group_thousands(field))
                mark = ',';
        }
    }
    return mark;
}

static bool choose_columns(const char *path, const Preamble *preamble, const char *names, Columns *columns,
                           Error *error)
{
    static const char example[] = "input.columns=m,x,y,z,vx,vy,vz";
    if (!names && !preamble->header_line)
        return error_input(
            error,
            "%s does not name its columns, and their order cannot be guessed; add a header line, or "
            "give them as in %s",
            path, example);
    *columns = names ? columns_from_names(text_of(names)) : preamble->header;
    char *problem = columns_problem(columns), *header_problem = columns_problem(&preamble->header);
    if (names && (problem || columns->unknown))
        error_input(error, "input.columns %s; list every column, with skip for those to leave out, as in %s",
                    problem ? problem
                            : "has a name that is not one of x, y, z, vx, vy, vz, mass, id and type",
                    example);
    else if (problem)
        error_input(error, "%s:%" PRIu64 ": the header %s; rename the columns, or give them as in %s", path,
                    preamble->header_line, problem, example);
    const size_t c = columns_first_clash(columns, &preamble->header);
    if (!header_problem && c < columns->count)
        error_input(error,
                    "%s:%" PRIu64
                    ": column %zu is %s in the header, but %s in input.columns; remove the one that is wrong",
                    path, preamble->header_line, c + 1, role_names[preamble->header.roles[c]],
                    role_names[columns->roles[c]]);
    free(problem);
    free(header_problem);
    return error->status == STATUS_DONE;
}

bool text_layout_find(Lines *lines, const char *names, TextLayout *layout, Error *error)
{
    Preamble preamble = {0};
    if (!read_preamble(lines, &preamble, layout, error) ||
        !choose_columns(lines->source->path, &preamble, names, &layout->columns, error))
        return false;
    lines_go_to(lines, preamble.first_row);
    layout->decimal_mark = find_decimal_mark(lines, layout, error);
    lines_go_to(lines, preamble.first_row);
    return error->status == STATUS_DONE;
}
