/* Stretches of text, and numbers as people and Fortran programs write them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* It need not end with a NUL: print it with "%.*s" and TEXT_SHOWN. */
typedef struct {
    const char *start;
    size_t length;
} Text;

/* Enough of a text to recognise it in a message. */
#define TEXT_SHOWN(text) (int)((text).length < 80 ? (text).length : 80), (text).start

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static inline bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

/* Overwrites no-break spaces with ordinary ones. */
void make_spaces_plain(char *text, size_t length);

Text text_of(const char *string);
char *text_copy(Text text);
Text text_trim(Text text);

/* Compares without regard to letter case. */
bool text_is(Text text, const char *word);
bool text_starts_with(Text text, const char *prefix);

/* Removes `prefix` if the text starts with it, and says whether it did. */
bool text_skip(Text *text, const char *prefix);

/* Removes and returns all before the first `separator`, which is dropped; all of it if there is none. */
Text text_take(Text *text, char separator);

/* The whole text must be the number. It may have Fortran's exponent, as in 1.0D+00, and be nan or inf. */
bool text_to_number(Text text, char decimal_mark, double *number);

/* A whole number from 0: any 64-bit one in digits, or one such as 1e6 that a double holds exactly. */
bool text_to_count(Text text, char decimal_mark, uint64_t *count);

typedef struct {
    char text[32];
} Digits;

/* Few digits, but enough to read back as the same number. */
Digits digits_of(double number);

/* How many letters must be added, dropped or changed to turn one word into the other. */
size_t spelling_distance(const char *a, const char *b);

/* Appends to a string that the caller frees, and that may start as NULL. */
void string_append(char **string, const char *format, ...) __attribute__((format(printf, 2, 3)));
