/* Running another program, such as ffmpeg or gnuplot. No shell sees its arguments. */
#pragma once

#include "core/error.h"

typedef struct {
    const char *const
        *words;         /* its name, which is looked up on the PATH, and its arguments, ending with NULL */
    const char *folder; /* to run in, or NULL */
    const char *input;  /* for its standard input, or NULL */
} ToolCall;

typedef enum { TOOL_DONE, TOOL_MISSING, TOOL_FAILED } ToolOutcome;

/* Only a failure is recorded in `error`, with what the program said. `output`, unless NULL, gets a new
 * string. */
ToolOutcome tool_run(ToolCall call, char **output, Error *error);
