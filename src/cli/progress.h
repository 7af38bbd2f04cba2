/* How far a run has come: one live line on a terminal, and plain lines, ever fewer, in a log.
 * Not collective. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double start, resumed, end; /* simulation times */
    double began, shown;        /* wall times */
    bool comoving, live, line_open;
} Progress;

Progress progress_start(bool comoving, double start, double resumed, double end);
void progress_show(Progress *progress, double time, uint64_t steps, double energy_error);

/* Makes way for a message. */
void progress_clear(Progress *progress);

typedef struct {
    char text[32];
} Duration;

/* Such as "3 min 20 s". */
Duration duration_of(double seconds);
