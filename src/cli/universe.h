/* The box and the cosmology: what the keys and a file's header say of them, and whether a run can use that.
 * Every function that takes an Error gives the same answer on all ranks. */
#pragma once

#include "core/expansion.h"
#include "io/snapshot.h"

/* Adds what the keys give to the header, which they must not contradict. */
bool universe_supply(const Parameters *parameters, SnapshotHeader *header, Error *error);

/* Collective. For a comoving header without units: those in which the box has its density, if any. */
Units universe_infer_units(const Snapshot *start);

/* Refuses keys that a box or expansion does not go with. */
bool universe_check_request(const Parameters *parameters, Error *error);

/* Refuses a box or a cosmology, from a file or from keys, that its switch has not acknowledged. */
bool universe_check_stated(const Parameters *parameters, const SnapshotHeader *header, Error *error);

/* Refuses a header that lacks what the keys ask to simulate, and clears what they do not ask for.
 * The keys take the values that are left. */
bool universe_adopt(Parameters *parameters, SnapshotHeader *header, Error *error);

/* Collective. Refuses an expanding box whose units are neither stated nor told by its mass. */
bool universe_check_inferred(const Parameters *parameters, const Snapshot *start, Error *error);

/* Collective. Refuses comoving bodies whose mass is not that of omega_matter, or that fill another box. */
bool universe_check_bodies(const Parameters *parameters, const Snapshot *start, Error *error);

Expansion universe_expansion(const Parameters *parameters, const SnapshotHeader *header);
