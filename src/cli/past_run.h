/* What the commands that look at a run's results share. Every function is collective. */
#pragma once

#include "io/snapshot.h"

/* Takes the keys that bear on pictures and plots from the folder's parameters.ini, if it has one, where the
 * command line does not give them. */
bool past_run_settings(const char *folder, Parameters *parameters, Error *error);

/* Makes `path` the input.file, and reads it. */
bool past_run_snapshot(const char *path, Parameters *parameters, Snapshot *snapshot, Error *error);
