/* The folder of a run's results. Every function that takes an Error is collective. */
#pragma once

#include <stdint.h>

#include "core/parameters.h"

/* Creates it if need be. Refuses one that cannot be written, or that holds results. */
bool run_folder_prepare(const char *folder, Error *error);

/* Writes parameters.ini. Of two runs that found the folder empty, only one succeeds. */
bool run_folder_claim(const Parameters *parameters, Error *error);

/* A new string. */
char *run_folder_snapshot(const char *folder, uint64_t number);
