/* The figures and the headline numbers of a report, from a run's logs. */
#pragma once

#include <stdio.h>

#include "analysis/log_file.h"
#include "core/parameters.h"

typedef struct {
    LogFile diagnostics, force_error, galaxies, timing;
    LogFile power; /* k, and a column for each of a few snapshots */
} RunLogs;

/* Free them also after a failure. */
bool run_logs_read(const char *folder, RunLogs *logs, Error *error);
void run_logs_free(RunLogs *logs);

void run_summary_write(const RunLogs *logs, const Parameters *parameters, Units units, FILE *page);

/* It turns some columns of the logs into what is plotted, so it comes last. */
bool run_plots_write(RunLogs *logs, const Parameters *parameters, Units units, FILE *page, Error *error);
