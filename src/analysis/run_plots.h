/* The figures and the headline numbers of a report, from a run's logs. */
#pragma once

#include <stdio.h>

#include "analysis/log_file.h"
#include "core/units.h"

typedef struct {
    LogFile diagnostics, force_error, galaxies, timing;
} RunLogs;

/* Free them also after a failure. */
bool run_logs_read(const char *folder, RunLogs *logs, Error *error);
void run_logs_free(RunLogs *logs);

/* `end` is the time at which the run is to finish. */
void run_summary_write(const RunLogs *logs, Units units, double end, FILE *page);

/* It turns some columns of the logs into what is plotted, so it comes last. */
bool run_plots_write(RunLogs *logs, Units units, FILE *page, Error *error);
