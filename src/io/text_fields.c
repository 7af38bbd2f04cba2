#include "io/text_fields.h"

#include <string.h>

#include "io/lines.h"

static bool separates(char c, char separator) { return separator == ' ' ? is_blank(c) : c == separator; }

bool fields_next(Fields *fields, Text *field)
{
    const char *at = fields->rest.start, *const end = at + fields->rest.length, separator = fields->separator;
    while (at < end && is_blank(*at) && (separator == ' ' || *at != separator))
        at++;
    if (fields->finished || (at == end && separator == ' ') || comment_mark((Text){at, (size_t)(end - at)}))
        return false;
    const char *const start = at;
    const char *closing = at < end && *at == '"' ? memchr(at + 1, '"', (size_t)(end - at - 1)) : NULL;
    for (at = closing ? closing : at; at < end && !separates(*at, separator); at++)
        if (*at == '#' && at > start && is_blank(at[-1]))
            break;
    *field = text_trim((Text){start, (size_t)(at - start)});
    if (closing && field->start[field->length - 1] == '"')
        *field = text_trim((Text){start + 1, field->length - 2});
    fields->finished = at == end || *at == '#';
    fields->rest = fields->finished ? (Text){end, 0} : (Text){at + 1, (size_t)(end - at - 1)};
    return true;
}
