/* Which galaxy each body belongs to. */
#pragma once

#include "io/snapshot.h"

/* Names the galaxies of a header after the [galaxy.NAME] sections. */
bool labels_name(const Parameters *parameters, SnapshotHeader *header, Error *error);

/* Collective. Replaces the labels of a file's bodies by those that the sections' ranges of IDs give. */
bool labels_from_ids(const Parameters *parameters, Snapshot *snapshot, Error *error);
