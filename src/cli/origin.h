/* The bodies that a command starts from: those of input.file, the [galaxy.NAME] sections or ic.lattice. */
#pragma once

#include "io/capacity.h"
#include "io/snapshot.h"

/* Their units may be unknown, and they may be gas or comoving. They must fit at so many bytes each. */
bool origin_load(Parameters *parameters, size_t bytes_per_body, Snapshot *start, SnapshotSource *source,
                 Error *error);

/* Frees the bodies and returns false, for a caller that has failed since. */
bool origin_discard(Snapshot *start);

/* How many bodies there will be, and their header, without making or reading them. */
bool origin_survey(Parameters *parameters, uint64_t *total, SnapshotHeader *header, Error *error);

/* What a file must have settled before its bodies can gravitate. */
bool origin_check_nothing_is_guessed(const Parameters *parameters, const SnapshotHeader *header, uint64_t gas,
                                     Error *error);
bool origin_check_units_known(const Parameters *parameters, const SnapshotHeader *header, Error *error);

/* Sets gravity.softening from the galaxies or the lattice, and says so, unless it was given. */
void origin_derive_softening(Parameters *parameters);
