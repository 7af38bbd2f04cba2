/* An HDF5 file that all ranks write together. Every function is collective. */
#pragma once

#include "io/hdf5_access.h"

/* Negative on a failure. */
hid_t hdf5_create_shared(const char *path);

/* Contiguous unless `compression` is a gzip level. A width of 1 gives a list, and any other a table. */
hid_t hdf5_create_dataset(hid_t group, const char *name, hid_t type, hsize_t rows, hsize_t width,
                          unsigned compression);

/* A rank with nothing to write gives no rows. */
bool hdf5_write_rows(hid_t dataset, hid_t type, hsize_t first, hsize_t rows, const void *data);

/* Records the library's reason unless the call succeeded. */
void hdf5_expect(bool succeeded, const char *path, Error *error);
