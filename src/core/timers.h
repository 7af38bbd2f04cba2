/* Wall time by phase. Timers are for reporting: no decision depends on them. */
#pragma once

#include <omp.h>

typedef enum {
    PHASE_DOMAINS,
    PHASE_BUILD,
    PHASE_MOMENTS,
    PHASE_EXCHANGE,
    PHASE_WALK,
    PHASE_REMOTE_WALK,
    PHASE_MESH,
    PHASE_DIRECT,
    PHASE_WAIT,
    PHASE_CHECK,
    PHASE_INTEGRATE, /* the first that is not part of a force evaluation */
    PHASE_DIAGNOSTICS,
    PHASE_OUTPUT,
    PHASE_COUNT
} Phase;

typedef struct {
    double seconds[PHASE_COUNT];
    double mark;
} Timers;

static inline const char *phase_name(Phase phase)
{
    static const char *const names[PHASE_COUNT] = {
        "domains", "build", "moments", "exchange",  "walk",        "remote_walk", "mesh",
        "direct",  "wait",  "check",   "integrate", "diagnostics", "output"};
    return names[phase];
}

static inline Timers timers_start(void) { return (Timers){.mark = omp_get_wtime()}; }

/* Charges the time since the last charge to a phase, so that none goes uncounted. */
static inline void timers_charge(Timers *timers, Phase phase)
{
    const double now = omp_get_wtime();
    timers->seconds[phase] += now - timers->mark;
    timers->mark = now;
}
