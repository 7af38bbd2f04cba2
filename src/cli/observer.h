/* Measurements of each galaxy, and frames, during a run. Every function is collective. */
#pragma once

#include "core/ledger.h"
#include "gravity/residence.h"
#include "io/snapshot.h"

typedef struct Observer Observer;

/* Refuses a new run's folder if it holds frames that the run would replace. */
bool observer_check_unused(const Parameters *parameters, Error *error);

/* For a run that began at the time `start`. */
Observer *observer_create(const Parameters *parameters, double start);

void observer_list_state(Observer *observer, Ledger *ledger);

/* Once any state has been read back. Removes the frames that were drawn after that state was saved. */
bool observer_open(Observer *observer, const SnapshotHeader *header, Error *error);

/* Whether a row at this time comes with a frame, which needs the bodies on the host. */
bool observer_draws(const Observer *observer, double time);

/* Called with each row of diagnostics. The bodies are synchronised at snapshot->header.time. Their potential
 * includes the background's. They and their results must be left as they are. Galaxies are measured on
 * the GPU if they are `settled` there. */
bool observer_record(Observer *observer, const Snapshot *snapshot, const Residence *settled, Error *error);

void observer_destroy(Observer *observer);
