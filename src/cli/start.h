/* The bodies that a command starts from: those of input.file, the [galaxy.NAME] sections or ic.lattice. */
#pragma once

#include "io/snapshot.h"

/* For commands that only pass bodies on. Their units may be unknown, and they may be gas or comoving. */
bool start_bodies(Parameters *parameters, Snapshot *start, SnapshotSource *source, Error *error);

/* For commands that compute gravity. Stops where it would have to guess, and fills in the constant and the
 * softening of parameters->gravity. The header is ready for the snapshots of the run, but for its time. */
bool start_simulation(Parameters *parameters, Snapshot *start, Error *error);

/* What start_simulation does to the parameters, for a run that resumes with these bodies. */
bool start_again(Parameters *parameters, const Snapshot *resumed, Error *error);

/* How many bodies there will be, and at which time, from the headers of files alone. */
bool start_survey(Parameters *parameters, uint64_t *total, double *time, Error *error);

/* Sets gravity.softening from the galaxies or the lattice, and says so, unless it was given. */
void start_derive_softening(Parameters *parameters);
