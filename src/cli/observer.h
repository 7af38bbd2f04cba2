/* Measurements of each galaxy, and frames, during a run. Every function is collective. */
#pragma once

#include "io/snapshot.h"

typedef struct Observer Observer;

/* The run's folder exists. Returns NULL on an error. */
Observer *observer_create(const Parameters *parameters, const Snapshot *snapshot, Error *error);

/* Called with each row of diagnostics. The bodies are synchronised at snapshot->header.time. Their potential
 * includes the background's. They and their results must be left as they are. */
bool observer_record(Observer *observer, const Snapshot *snapshot, Error *error);

void observer_destroy(Observer *observer);
