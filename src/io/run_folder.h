/* The folder of a run's results. Every function that takes an Error is collective, and a `char *` is a new
 * string. */
#pragma once

#include <stdint.h>

#include "core/parameters.h"

#define RUN_PARAMETERS "parameters.ini"
#define RUN_JOBS "jobs.csv"
#define RUN_CHANGES "changes.log"

typedef enum { CHECKPOINT_NEWEST, CHECKPOINT_PREVIOUS, CHECKPOINT_AGES } CheckpointAge;

char *run_folder_checkpoint(const char *folder, CheckpointAge age);
char *run_folder_snapshot(const char *folder, uint64_t number);
char *run_folder_power(const char *folder, uint64_t number);

/* Creates it if need be. Refuses one that cannot be written. */
bool run_folder_make(const char *folder, Error *error);

/* Refuses one that holds results. */
bool run_folder_check_unused(const char *folder, Error *error);

bool run_folder_write_parameters(const Parameters *parameters, Error *error);

/* Adds to the end of one of the logs. */
bool run_folder_append(const char *folder, const char *name, const char *text, Error *error);

enum { RUN_LOG_COUNT = 5 };

/* How far the output had come at some moment. */
typedef struct {
    uint64_t snapshots;
    uint64_t log_bytes[RUN_LOG_COUNT];
} FolderMark;

/* Makes sure that the logs are on the disk, and notes their lengths. */
bool run_folder_mark(const char *folder, FolderMark *mark, Error *error);

/* Removes all that was written after the mark, which the run is about to write again. */
bool run_folder_rewind(const char *folder, const FolderMark *mark, Error *error);
