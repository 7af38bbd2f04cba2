/* A function that can fail returns false and describes the cause and the remedy in an Error.
 * Only src/cli prints it. */
#pragma once

#include <stdbool.h>

/* The values are the program's exit statuses. */
typedef enum { STATUS_DONE = 0, STATUS_FAILED = 1, STATUS_BAD_INPUT = 2, STATUS_STOPPED = 75 } Status;

typedef struct {
    Status status;
    char message[2048];
} Error;

/* Records the first error only, since later ones tend to be its consequences. */
void error_record(Error *error, Status status, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Both are false, so that a caller can write `return error_input(error, ...)`. */
#define error_input(error, ...) (error_record(error, STATUS_BAD_INPUT, __VA_ARGS__), (bool){false})
#define error_failure(error, ...) (error_record(error, STATUS_FAILED, __VA_ARGS__), (bool){false})
