/* What one job cost: its row of jobs.csv, and its rows of levels.csv. Every function is collective.
 *
 * The measured span leaves out start-up, the first step if there are more, and the output at the end. */
#pragma once

#include "integrators/integrator.h"
#include "mpi/comm.h"

enum { STEP_LEVELS = TICK_BITS + 1, SUBSTEP_BATCH = 256 };

/* Sums over the substeps whose longest active steps are of one level. */
typedef struct {
    double substeps, active, seconds, interactions, load; /* of this rank */
    double greatest_load;                                 /* of the busiest rank in each substep */
} LevelCost;

typedef struct {
    const Integrator *integrator;
    double job_began, began, ended;
    uint64_t job_first_step, first_step;
    Timers timers; /* at first the values as the span began, and then their growth */
    Traffic traffic;
    LevelCost levels[STEP_LEVELS];

    /* Substeps whose busiest rank is not known yet: the ranks compare a batch at a time. */
    size_t waiting;
    uint8_t level[SUBSTEP_BATCH];
    double loads[SUBSTEP_BATCH];
} JobLog;

/* `job_began` is a time of the wall clock. */
void job_log_start(JobLog *log, const Integrator *integrator, double job_began);

/* After each substep. `more` says whether another will follow. */
void job_log_substep(JobLog *log, bool more);

void job_log_stop(JobLog *log);
bool job_log_write(const JobLog *log, const char *folder, double time, Error *error);
