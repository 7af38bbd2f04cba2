/* Files of bodies, in every format. All ranks call these functions together, and fail together. */
#pragma once

#include "core/bodies.h"
#include "core/parameters.h"

enum { MOST_GALAXY_NAMES = 256, GALAXY_NAME_SIZE = 48 };

/* Comoving bodies follow GADGET, whatever file they came from: the time is the scale factor a, lengths and
 * masses carry 1/h, and velocities are peculiar velocities over sqrt(a). */
typedef struct {
    double time;
    Units units;
    bool comoving;
    double box_size, redshift, omega_matter, omega_lambda, hubble; /* 0 when the file has none */

    /* Bodies whose `galaxy` is n belong to galaxy_names[n - 1]. The list ends at its first empty name, and
     * labels beyond it have none. Only HDF5 files keep labels and names. */
    char galaxy_names[MOST_GALAXY_NAMES][GALAXY_NAME_SIZE];
} SnapshotHeader;

typedef struct {
    Bodies *bodies; /* this rank's share; the caller destroys them */
    SnapshotHeader header;
} Snapshot;

/* How the file that was read held its bodies. */
typedef struct {
    const char *format;
    uint64_t files, counts[TYPE_COUNT]; /* over all ranks */
    double seconds;                     /* that reading took */
} SnapshotSource;

/* Reads input->file, or the set that it belongs to, and checks every body. Ranks get equal shares, in the
 * order of the file. Bodies that would not fit in memory at `bytes_per_body` are refused unread. */
bool snapshot_read(const InputSettings *input, size_t bytes_per_body, Snapshot *snapshot,
                   SnapshotSource *source, Error *error);

/* The header and the number of bodies alone. */
bool snapshot_survey(const InputSettings *input, SnapshotHeader *header, uint64_t *total, Error *error);

/* The bytes that an HDF5 file of this many bodies takes, at most. Not collective. */
uint64_t snapshot_size(const Parameters *parameters, uint64_t total);

/* Whether snapshot_write would accept this path, for asking before a long computation: its format is
 * known, its folder can be written, and it is not one of the input files. */
bool snapshot_check_output(const char *path, const Parameters *parameters, Error *error);

/* Writes as parameters->output says, leaving the bodies untouched. The file appears whole or not at all. */
bool snapshot_write(const char *path, const Snapshot *snapshot, const Parameters *parameters, Error *error);

/* The same for an HDF5 file that must outlast a power cut, since a checkpoint will count on it.
 * The file has the bodies' velocities times `velocity_scale`. */
bool snapshot_write_durably(const char *path, const Snapshot *snapshot, double velocity_scale,
                            const Parameters *parameters, Error *error);
