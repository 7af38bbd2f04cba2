/* File names. A function that returns `char *` returns a new string. */
#pragma once

#include <stdbool.h>

/* Where `path` leads when it is read in `file`, or on the command line if `file` is NULL. It may start
 * with ~/ for the home folder. */
char *path_from(const char *file, const char *path);

char *path_absolute(const char *path);

/* From the last dot of the file's name on, or "" if there is none. */
const char *path_extension(const char *path);

/* Whether there is anything but a folder at this path. */
bool path_is_file(const char *path);

/* Whether both exist and are one file, under whatever names. */
bool path_same_file(const char *a, const char *b);
