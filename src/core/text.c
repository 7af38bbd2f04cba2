#include "core/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"

Text text_of(const char *string) { return (Text){string, strlen(string)}; }

char *text_copy(Text text) { return memory_printf("%.*s", (int)text.length, text.start); }

Text text_trim(Text text)
{
    while (text.length && is_blank(text.start[0]))
        text = (Text){text.start + 1, text.length - 1};
    while (text.length && is_blank(text.start[text.length - 1]))
        text.length--;
    return text;
}

bool text_starts_with(Text text, const char *prefix)
{
    return text.length >= strlen(prefix) && !strncasecmp(text.start, prefix, strlen(prefix));
}

bool text_is(Text text, const char *word)
{
    return text.length == strlen(word) && text_starts_with(text, word);
}

bool text_skip(Text *text, const char *prefix)
{
    if (!text_starts_with(*text, prefix))
        return false;
    *text = (Text){text->start + strlen(prefix), text->length - strlen(prefix)};
    return true;
}

Text text_take(Text *text, char separator)
{
    const char *found = memchr(text->start, separator, text->length);
    const Text taken = {text->start, found ? (size_t)(found - text->start) : text->length};
    const size_t used = taken.length + (found != NULL);
    *text = (Text){text->start + used, text->length - used};
    return taken;
}

bool text_to_number(Text text, char decimal_mark, double *number)
{
    char plain[400]; /* room for the largest double in fixed notation */
    if (!text.length || text.length >= sizeof plain)
        return false;
    for (size_t i = 0; i < text.length; i++) {
        const char c = text.start[i], lower = (char)(c | 0x20);
        if (lower == 'x' || (c == '.' && decimal_mark != '.'))
            return false;
        plain[i] = c == decimal_mark ? '.' : lower == 'd' ? 'e' : c;
    }
    plain[text.length] = 0;
    char *end;
    *number = strtod(plain, &end);
    return end == plain + text.length;
}

bool text_to_count(Text text, char decimal_mark, uint64_t *count)
{
    size_t digits = 0;
    for (*count = 0; digits < text.length && text.start[digits] >= '0' && text.start[digits] <= '9'; digits++)
        if (__builtin_mul_overflow(*count, 10, count) ||
            __builtin_add_overflow(*count, text.start[digits] - '0', count))
            return false;
    if (digits == text.length)
        return digits > 0;
    double number;
    if (!text_to_number(text, decimal_mark, &number) || number < 0 || number >= 0x1p53 ||
        number != floor(number))
        return false;
    *count = (uint64_t)number;
    return true;
}

Digits digits_of(double number)
{
    Digits digits;
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits.text, sizeof digits.text, "%.*g", precision, number);
        if (strtod(digits.text, NULL) == number)
            break;
    }
    return digits;
}

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

/* Levenshtein's distance, one row of its matrix at a time. */
size_t spelling_distance(const char *a, const char *b)
{
    const size_t length = strlen(b);
    size_t *row = memory_allocate(length + 1, sizeof *row);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            const size_t changed = diagonal + (*a != b[j - 1]);
            diagonal = row[j];
            row[j] = smaller(changed, 1 + smaller(row[j], row[j - 1]));
        }
    }
    const size_t distance = row[length];
    free(row);
    return distance;
}

void string_append(char **string, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    const size_t kept = *string ? strlen(*string) : 0,
                 added = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    *string = memory_resize(*string, kept, kept + added, 1);
    vsnprintf(*string + kept, added, format, again);
    va_end(again);
    va_end(arguments);
}
