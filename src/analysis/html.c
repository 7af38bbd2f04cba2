#include "analysis/html.h"

#include <string.h>

void html_text(FILE *page, Text text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (strchr("<>&\"'", text.start[i]))
            fprintf(page, "&#%d;", text.start[i]);
        else
            fputc(text.start[i], page);
    }
}

/* Base 64, as in RFC 4648. */
void html_picture(FILE *page, const void *png, size_t size)
{
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *bytes = png;
    fputs("<img alt=\"A frame of the run\" src=\"data:image/png;base64,", page);
    for (size_t at = 0; at < size; at += 3) {
        uint32_t bits = 0;
        for (size_t b = at; b < at + 3; b++)
            bits = bits << 8 | (b < size ? bytes[b] : 0);
        for (size_t digit = 0; digit < 4; digit++)
            fputc(at + digit <= size ? alphabet[bits >> (18 - 6 * digit) & 63] : '=', page);
    }
    fputs("\">\n", page);
}
