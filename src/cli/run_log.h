/* A run's tables: diagnostics.csv, timing.csv and force_error.csv. Every function is collective. */
#pragma once

#include "analysis/cosmic_energy.h"
#include "integrators/integrator.h"
#include "io/snapshot.h"
#include "io/table.h"

typedef struct {
    Table diagnostics, timing, force_error;
    Conserved first;
    bool comoving;
    CosmicEnergy cosmic; /* of a comoving run, which advances it with every stride */
    double energy_error, worst_energy_error;
    uint64_t checks; /* of the force error, that have a row */
    Timers logged;   /* at the latest row */
} RunLog;

RunLog run_log_start(const Conserved *first, const SnapshotHeader *header);

/* The log has been started, or has had its state read back. */
bool run_log_open(RunLog *log, const char *folder, Error *error);

void run_log_list_state(RunLog *log, Ledger *ledger);

/* A row of diagnostics and one of timing. The bodies must be synchronised. */
bool run_log_state(RunLog *log, const Integrator *integrator, double time, const Conserved *now,
                   Error *error);

/* A row if the force error has been measured since the last one. */
bool run_log_force_error(RunLog *log, const GravityState *forces, double time, Error *error);

void run_log_close(RunLog *log);
