/* The names of a snapshot that is split into files: base.0, base.1, ... or base.0.hdf5, base.1.hdf5, ...
 * Both functions return a new string. */
#pragma once

#include <stdint.h>

/* The path itself if that is a file; else the first file of the set that it is the base of, if any. */
char *file_set_find(const char *path);

/* The file of this number in the set that `member` is in, or NULL if its name has no number. */
char *file_set_member(const char *member, uint64_t number);
