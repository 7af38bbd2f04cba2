/* Splitting a line of a table into its fields. */
#pragma once

#include "core/text.h"

typedef struct {
    Text rest;
    char separator; /* ' ' stands for any run of spaces and tabs */
    bool finished;
} Fields;

static inline Fields fields_of(Text line, char separator) { return (Fields){line, separator, false}; }

/* The next field, without its spaces and quotes. False at the end of the line, or at a trailing comment. */
bool fields_next(Fields *fields, Text *field);
