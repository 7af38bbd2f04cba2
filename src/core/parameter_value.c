#include "core/parameter_value.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/paths.h"

_Static_assert(sizeof(Solver) == sizeof(int), "choices are stored as int");

static bool in_range(double number, Range range)
{
    return isfinite(number) && number <= range.high &&
           (range.above_low ? number > range.low : number >= range.low);
}

/* A bare number takes `unit`, which may be NULL. */
static bool parse_number(Text text, const Parameter *row, const NamedUnit *unit, Units units, double *number)
{
    const NamedUnit *own = unit_take(&text, row->dimension);
    unit = own ? own : unit;
    if (!text_to_number(text, '.', number))
        return false;
    if (unit && (units_known(units) || row->dimension == DIMENSION_ANGLE))
        *number *= unit_in(unit, units);
    return in_range(*number, row->range);
}

/* Whether a unit follows any of the numbers. An exponent's letter is followed by a digit or a sign. */
static bool names_unit(Text text)
{
    for (size_t i = 0; i < text.length; i++)
        if (isalpha((uint8_t)text.start[i]) &&
            (i + 1 == text.length || !strchr("0123456789+-", text.start[i + 1])))
            return true;
    return false;
}

bool parameter_has_unit(const Parameter *row, Text value)
{
    return row->dimension != DIMENSION_NONE && row->dimension != DIMENSION_ANGLE && names_unit(value);
}

static bool parse_switch(Text text, bool *on)
{
    *on = text_is(text, "yes") || text_is(text, "true") || text_is(text, "on") || text_is(text, "1");
    return *on || text_is(text, "no") || text_is(text, "false") || text_is(text, "off") || text_is(text, "0");
}

static bool parse_choice(Text text, const char *const *choices, int *choice)
{
    for (*choice = 0; choices[*choice]; ++*choice)
        if (text_is(text, choices[*choice]))
            return true;
    return false;
}

/* Numbers between commas, or else between spaces, and perhaps within brackets. A unit at the end alone is
 * that of all; otherwise each number but 0 needs its own. */
static bool parse_list(Text text, const Parameter *row, Units units, NumberList *list)
{
    Text bare = text;
    const NamedUnit *shared = unit_take(&bare, row->dimension);
    if (names_unit(bare))
        shared = NULL;
    else
        text = bare;
    if (text.length > 1 && strchr("[(", text.start[0]) && strchr("])", text.start[text.length - 1]))
        text = text_trim((Text){text.start + 1, text.length - 2});
    const char separator = memchr(text.start, ',', text.length) ? ',' : ' ';
    const bool own_units = names_unit(text);
    *list = (NumberList){memory_allocate(text.length, sizeof(double)), 0};
    for (; text.length; text = text_trim(text)) {
        const Text item = text_trim(text_take(&text, separator));
        const bool follows_decimal_comma =
            item.length > 1 && item.start[0] == '0' && isdigit((uint8_t)item.start[1]);
        double *number = &list->values[list->count++];
        if (follows_decimal_comma || !parse_number(item, row, shared, units, number) ||
            (own_units && !names_unit(item) && *number != 0))
            return false;
    }
    return list->count > 0;
}

static bool parse_vector(Text text, const Parameter *row, Units units, double *vector)
{
    NumberList list;
    const bool parsed = parse_list(text, row, units, &list) && list.count == 3;
    if (parsed)
        memcpy(vector, list.values, 3 * sizeof *vector);
    free(list.values);
    return parsed;
}

static char *parse_path(Text text, const char *file)
{
    char *given = text_copy(text), *path = path_from(file, given);
    free(given);
    return path;
}

bool parameter_set(const Parameter *row, void *owner, Text value, const char *file, Units units)
{
    void *field = (char *)owner + row->offset;
    parameter_clear(row, owner);
    switch (row->kind) {
    case KIND_NUMBER:
        return parse_number(value, row, NULL, units, field);
    case KIND_COUNT:
        if (row->choices && text_is(value, *row->choices)) {
            *(uint64_t *)field = COUNT_AUTO;
            return true;
        }
        return text_to_count(value, '.', field) && in_range((double)*(uint64_t *)field, row->range);
    case KIND_SWITCH:
        return parse_switch(value, field);
    case KIND_CHOICE:
        return parse_choice(value, row->choices, field);
    case KIND_VECTOR:
        return parse_vector(value, row, units, field);
    case KIND_LIST:
        return parse_list(value, row, units, field);
    case KIND_TEXT:
    case KIND_PATH:
        break;
    }
    *(char **)field = row->kind == KIND_PATH ? parse_path(value, file) : text_copy(value);
    return value.length > 0;
}

void parameter_clear(const Parameter *row, void *owner)
{
    void *field = (char *)owner + row->offset;
    if (row->kind == KIND_TEXT || row->kind == KIND_PATH) {
        free(*(char **)field);
        *(char **)field = NULL;
    } else if (row->kind == KIND_LIST) {
        free(((NumberList *)field)->values);
        *(NumberList *)field = (NumberList){0};
    }
}

bool parameter_is_zero(const Parameter *row, const void *owner)
{
    static const size_t sizes[] = {
        [KIND_NUMBER] = sizeof(double),     [KIND_COUNT] = sizeof(uint64_t), [KIND_SWITCH] = sizeof(bool),
        [KIND_CHOICE] = sizeof(int),        [KIND_TEXT] = sizeof(char *),    [KIND_PATH] = sizeof(char *),
        [KIND_VECTOR] = 3 * sizeof(double), [KIND_LIST] = sizeof(NumberList)};
    static const char zeros[3 * sizeof(double)];
    return !memcmp((const char *)owner + row->offset, zeros, sizes[row->kind]);
}

static char *format_numbers(const double *numbers, size_t count)
{
    char *text = NULL;
    for (size_t i = 0; i < count; i++)
        string_append(&text, "%s%s", i ? ", " : "", digits_of(numbers[i]).text);
    return text;
}

char *parameter_format(const Parameter *row, const void *owner)
{
    const void *field = (const char *)owner + row->offset;
    switch (row->kind) {
    case KIND_NUMBER:
        return format_numbers(field, 1);
    case KIND_COUNT:
        return row->choices && *(const uint64_t *)field == COUNT_AUTO
                   ? memory_printf("%s", *row->choices)
                   : memory_printf("%" PRIu64, *(const uint64_t *)field);
    case KIND_SWITCH:
        return memory_printf("%s", *(const bool *)field ? "yes" : "no");
    case KIND_CHOICE:
        return memory_printf("%s", row->choices[*(const int *)field]);
    case KIND_VECTOR:
        return format_numbers(field, 3);
    case KIND_LIST:
        return format_numbers(((const NumberList *)field)->values, ((const NumberList *)field)->count);
    case KIND_TEXT:
    case KIND_PATH:
        break;
    }
    const char *string = *(char *const *)field;
    char *bare = row->kind == KIND_PATH ? path_absolute(string) : memory_printf("%s", string);
    const char quote = strchr(bare, '"') ? '\'' : '"';
    char *quoted = memory_printf("%c%s%c", quote, bare, quote);
    free(bare);
    return quoted;
}

char *parameter_expects(const Parameter *row)
{
    static const char *const phrases[] = {[KIND_NUMBER] = "a number",
                                          [KIND_COUNT] = "a whole number",
                                          [KIND_SWITCH] = "yes or no",
                                          [KIND_CHOICE] = "",
                                          [KIND_TEXT] = "text",
                                          [KIND_PATH] = "a path",
                                          [KIND_VECTOR] = "three numbers",
                                          [KIND_LIST] = "a list of numbers"};
    char *text = memory_printf("%s", "");
    for (const char *const *choice = row->choices; choice && *choice; choice++)
        string_append(&text, "%s%s", choice == row->choices ? "" : choice[1] ? ", " : " or ", *choice);
    string_append(&text, "%s%s", row->choices && row->kind == KIND_COUNT ? " or " : "", phrases[row->kind]);
    const Range range = row->range;
    if (range.low < range.high && isfinite(range.low))
        string_append(&text, " %s %g", range.above_low ? "above" : "from", range.low);
    if (range.low < range.high && isfinite(range.high))
        string_append(&text, " %s %g", range.above_low ? "and up to" : "to", range.high);
    if (row->dimension != DIMENSION_NONE) {
        char *symbols = unit_symbols(row->dimension);
        string_append(&text, " (bare, or in %s)", symbols);
        free(symbols);
    }
    return text;
}
