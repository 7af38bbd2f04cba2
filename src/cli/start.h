/* Readies the bodies and the parameters of a command that computes gravity. */
#pragma once

#include "io/snapshot.h"

/* Loads the bodies, stops where it would have to guess, and fills in the constant and the softening of
 * parameters->gravity. The header is ready for the snapshots of the run, but for its time. */
bool start_simulation(Parameters *parameters, Snapshot *start, Error *error);

/* What start_simulation does to the parameters, for a run that resumes with these bodies. */
bool start_again(Parameters *parameters, const Snapshot *resumed, Error *error);

/* How many bodies there will be, and at which time, from the headers of files alone. */
bool start_survey(Parameters *parameters, uint64_t *total, double *time, Error *error);
