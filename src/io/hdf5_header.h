/* The attributes that describe a GADGET-style HDF5 file: time, cosmology, units and counts. */
#pragma once

#include "io/hdf5_access.h"
#include "io/reader.h"

/* Of the layout that Orbis writes. It goes up when older readers would misread a file. */
enum { SNAPSHOT_FORMAT_VERSION = 1 };

/* The most types that a header may list, if those beyond TYPE_COUNT have no bodies. */
enum { HEADER_TYPES = 16 };

/* Fills in all of `contents` but its counts and has_ids, in any of the dialects that codes write. */
bool hdf5_header_read(Hdf5Input file, Contents *contents);

bool hdf5_header_write(hid_t file, const SnapshotHeader *header, const uint64_t counts[TYPE_COUNT],
                       const Parameters *parameters);
