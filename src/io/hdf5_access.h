/* Groups and attributes of HDF5 files, without the library's ceremony. */
#pragma once

#include <hdf5.h>
#include <stdbool.h>

/* Stops the library from printing its error stack. Call it before anything else. */
void hdf5_quieten(void);

/* The most specific reason for the library's latest failure. */
typedef struct {
    char text[256];
} Hdf5Reason;

Hdf5Reason hdf5_reason(void);

/* Reads an attribute of the object at `path`, as `type`. Returns how many values it has, or 0 if it is
 * absent, not numeric, or has more than `room`. */
size_t hdf5_get(hid_t file, const char *path, const char *name, hid_t type, void *values, size_t room);

/* Leaves `value` as it is and returns false if there is no such single number. */
bool hdf5_get_number(hid_t file, const char *path, const char *name, double *value);

/* Of strings that take `size` bytes with their NUL. The caller closes it. */
hid_t hdf5_string_type(size_t size);

hid_t hdf5_create_group(hid_t file, const char *name);

/* A count of 0 writes a scalar. */
bool hdf5_put(hid_t object, const char *name, hid_t type, const void *values, hsize_t count);
bool hdf5_put_number(hid_t object, const char *name, double value);
bool hdf5_put_integer(hid_t object, const char *name, int value);
bool hdf5_put_string(hid_t object, const char *name, const char *value);
