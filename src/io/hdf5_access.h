/* Groups and attributes of HDF5 files, without the library's ceremony. */
#pragma once

#include <hdf5.h>

#include "core/error.h"

/* Stops the library from printing its error stack. Call it before anything else. */
void hdf5_quieten(void);

/* The most specific reason for the library's latest failure. */
typedef struct {
    char text[256];
} Hdf5Reason;

Hdf5Reason hdf5_reason(void);

/* A file that is being read. An attribute that is there but cannot be read is an error, and then counts as
 * absent, so that a reader need only ask at the end. */
typedef struct {
    hid_t id;
    const char *path;
    Error *error;
} Hdf5Input;

/* Reads an attribute of `group` that may have up to `room` values, as `type`. Returns how many it has. */
size_t hdf5_get(Hdf5Input file, const char *group, const char *name, hid_t type, void *values, size_t room);

/* Leaves `value` as it is and returns false if it is absent. */
bool hdf5_get_number(Hdf5Input file, const char *group, const char *name, double *value);

/* Of strings that take `size` bytes with their NUL. The caller closes it. */
hid_t hdf5_string_type(size_t size);

hid_t hdf5_create_group(hid_t file, const char *name);

/* A count of 0 writes a scalar. */
bool hdf5_put(hid_t object, const char *name, hid_t type, const void *values, hsize_t count);
bool hdf5_put_number(hid_t object, const char *name, double value);
bool hdf5_put_integer(hid_t object, const char *name, int value);
bool hdf5_put_string(hid_t object, const char *name, const char *value);
