#include "core/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"

/* In UTF-8, as they come with text that is copied from a paper or a web page. */
#define MINUS_SIGN "\xe2\x88\x92"
#define NO_BREAK_SPACE "\xc2\xa0"

void make_spaces_plain(char *text, size_t length)
{
    for (char *at = text; (at = memchr(at, NO_BREAK_SPACE[0], length - (size_t)(at - text))); at++)
        if (at + 1 < text + length && at[1] == NO_BREAK_SPACE[1])
            at[0] = at[1] = ' ';
}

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

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* Appends digits to `value`, which wraps round after 19 of them, and returns how many there were. */
static int take_digits(const char **at, const char *end, uint64_t *value)
{
    const char *const start = *at;
    for (; *at < end && is_digit(**at); ++*at)
        *value = 10 * *value + (uint64_t)(**at - '0');
    return (int)(*at - start);
}

static bool take_sign(const char **at, const char *end)
{
    const bool negative = *at < end && **at == '-';
    *at += negative || (*at < end && **at == '+');
    return negative;
}

enum { MOST_DIGITS = 19, LARGEST_POWER = 27 }; /* 10^19 and 5^27 fit in 64 bits */

/* significand * 10^power, correctly rounded: the integers are exact, and a remainder sets the lowest bit. */
static double times_power_of_ten(uint64_t significand, int power)
{
    uint64_t fives = 1;
    for (uint64_t factor = 5, bits = (uint64_t)abs(power); bits; bits >>= 1, factor *= factor)
        fives *= bits & 1 ? factor : 1;
    if (power >= 0 || !significand)
        return ldexp((double)((unsigned __int128)significand * fives), power);
    /* This shift leaves a quotient of 62 or 63 bits. */
    const int shift = 62 + __builtin_clzll(significand) - __builtin_clzll(fives);
    const unsigned __int128 shifted = (unsigned __int128)significand << shift;
    const uint64_t quotient = (uint64_t)(shifted / fives);
    return ldexp((double)(int64_t)(quotient | ((unsigned __int128)quotient * fives != shifted)),
                 power - shift);
}

/* Several times faster than strtod, for the numbers that tables mostly hold. False for all other text. */
static bool short_number(Text text, char decimal_mark, double *number)
{
    const char *at = text.start, *const end = at + text.length;
    const bool negative = take_sign(&at, end);
    uint64_t significand = 0, exponent = 0;
    const int whole = take_digits(&at, end, &significand);
    at += at < end && *at == decimal_mark;
    const int decimals = take_digits(&at, end, &significand);
    int power = -decimals;
    if (at < end && ((*at | 0x20) == 'e' || (*at | 0x20) == 'd')) {
        at++;
        const bool small = take_sign(&at, end);
        const int digits = take_digits(&at, end, &exponent);
        if (digits < 1 || digits > 3)
            return false;
        power += small ? -(int)exponent : (int)exponent;
    }
    if (at != end || whole + decimals < 1 || whole + decimals > MOST_DIGITS || abs(power) > LARGEST_POWER)
        return false;
    const double size = times_power_of_ten(significand, power);
    *number = negative ? -size : size;
    return true;
}

bool text_to_number(Text text, char decimal_mark, double *number)
{
    char plain[400]; /* room for the largest double in fixed notation */
    if (!text.length || text.length >= sizeof plain)
        return false;
    if (short_number(text, decimal_mark, number))
        return true;
    size_t length = 0;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.start[i];
        if ((c | 0x20) == 'x' || (c == '.' && decimal_mark != '.'))
            return false;
        if (c == MINUS_SIGN[0] && text_starts_with((Text){text.start + i, text.length - i}, MINUS_SIGN)) {
            c = '-';
            i += strlen(MINUS_SIGN) - 1;
        }
        plain[length++] = c == decimal_mark ? '.' : (c | 0x20) == 'd' ? 'e' : c;
    }
    plain[length] = 0;
    char *end;
    *number = strtod(plain, &end);
    return end == plain + length;
}

bool text_to_count(Text text, char decimal_mark, uint64_t *count)
{
    size_t digits = 0;
    for (*count = 0; digits < text.length && is_digit(text.start[digits]); digits++)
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
