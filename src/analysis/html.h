/* Writing parts of a page. */
#pragma once

#include <stdio.h>

#include "core/text.h"

/* Whatever it holds, it stays text. */
void html_text(FILE *page, Text text);

/* An <img> that holds the PNG file itself. */
void html_picture(FILE *page, const void *png, size_t size);
