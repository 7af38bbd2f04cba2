/* Reads a parameter file with inih. Its lines hold 200 characters and its options are fixed when it is
 * built, so it is given each line only as far as the '=', and the value goes round it. */
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/parameters.h"

enum { LONGEST_SECTION = 48 }; /* inih silently shortens longer ones */

typedef struct {
    Parameters *parameters;
    Text rest, value;
    size_t line;
    Error *error;
} Stream;

static bool starts_comment(char c) { return c == '#' || c == ';'; }

/* Without its trailing comment, and without the quotes that let a value hold '#' or ';'. */
static Text bare_value(Text value)
{
    value = text_trim(value);
    const bool quoted = value.length > 1 && (value.start[0] == '"' || value.start[0] == '\'');
    const char *closing = quoted ? memchr(value.start + 1, value.start[0], value.length - 1) : NULL;
    size_t end = closing ? (size_t)(closing - value.start) : 0;
    while (end < value.length &&
           !(starts_comment(value.start[end]) && (!end || is_blank(value.start[end - 1]))))
        end++;
    value = text_trim((Text){value.start, end});
    return closing && closing == value.start + value.length - 1 ? (Text){value.start + 1, value.length - 2}
                                                                : value;
}

static Text take_line(Text *rest)
{
    const size_t length = strcspn(rest->start, "\r\n");
    Text line = text_take(rest, rest->start[length]);
    if (line.start[length] == '\r')
        text_skip(rest, "\n");
    text_skip(&line, BYTE_ORDER_MARK);
    return text_trim(line);
}

static char *next_line(char *buffer, int size, void *context)
{
    Stream *stream = context;
    if (!stream->rest.length || stream->error->status != STATUS_DONE)
        return NULL;
    stream->line++;
    Text line = take_line(&stream->rest);
    if (!line.length || starts_comment(line.start[0]))
        return strcpy(buffer, "");
    const bool section = line.start[0] == '[';
    const size_t length = strcspn(line.start, section ? "]\r\n" : "=:\r\n") + 1;
    stream->value =
        length <= line.length ? bare_value((Text){line.start + length, line.length - length}) : line;
    const Text name = text_trim((Text){line.start, length - 1});
    if (length > line.length || (section && stream->value.length))
        error_input(stream->error, "%s:%zu: expected '[section]' or 'key = value', not '%.*s'",
                    stream->parameters->file, stream->line, TEXT_SHOWN(line));
    else if (name.length > (size_t)(section ? LONGEST_SECTION + 1 : size - 4))
        error_input(stream->error,
                    "%s:%zu: the name in '%.*s' is too long; a section's may have %d characters",
                    stream->parameters->file, stream->line, TEXT_SHOWN(line), LONGEST_SECTION);
    else
        snprintf(buffer, (size_t)size, "%.*s%c", (int)name.length, name.start, line.start[length - 1]);
    return stream->error->status == STATUS_DONE ? buffer : NULL;
}

static int take_key(void *context, const char *section, const char *name, const char *nothing)
{
    (void)nothing;
    Stream *stream = context;
    /* A key that is spelled out in full stands for itself, in any section. Its own section must be one that
     * could be written between brackets, as it will be among the values in force. */
    const char *dot = strrchr(name, '.');
    if (dot && (dot - name > LONGEST_SECTION || strchr(name, ']')))
        return error_input(stream->error,
                           "%s:%zu: the section of '%s' may have up to %d characters, and no ']'",
                           stream->parameters->file, stream->line, name, LONGEST_SECTION);
    char *key = memory_printf("%s.%s", dot ? "" : section, name);
    const bool taken =
        parameters_set(stream->parameters, text_of(key), stream->value, stream->line, stream->error);
    free(key);
    return taken;
}

bool parameters_parse(Parameters *parameters, const char *path, const char *text, Error *error)
{
    parameters->file = memory_printf("%s", path);
    Stream stream = {.parameters = parameters, .rest = text_of(text), .error = error};
    const int bad_line = ini_parse_stream(next_line, &stream, take_key, &stream);
    if (bad_line)
        return error_input(error, "%s:%d: expected '[section]' or 'key = value'", path, bad_line);
    return error->status == STATUS_DONE;
}
