/* The files that are read from a run's folder afterwards, or added to it. A `char *` is a new string. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "core/error.h"

/* Within a run's folder: where the run draws its own frames. */
#define RUN_FRAMES "frames"

/* For printf, and for ffmpeg. */
#define FRAME_NAME "frame_%04d.png"

char *results_frame(const char *folder, uint64_t number);

/* Collective. How many frames a folder holds, from number 0 without a gap. */
uint64_t results_frame_count(const char *folder);

typedef struct {
    char **paths;
    size_t count;
} PathList;

/* Collective. A folder's snapshots, ours or GADGET's, in the order of their numbers. */
PathList results_snapshots(const char *folder);
void path_list_free(PathList *list);

bool path_is_folder(const char *path);

/* Collective. Succeeds also if it is there already. */
bool results_make_folder(const char *folder, Error *error);
