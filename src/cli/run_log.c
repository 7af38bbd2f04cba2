#include "cli/run_log.h"

#include <stdlib.h>

#include "core/text.h"
#include "mpi/comm.h"

#define APPEND(table, row, error) table_append(table, row, sizeof(row) / sizeof *(row), error)

RunLog run_log_start(const Conserved *first, const SnapshotHeader *header)
{
    return (RunLog){
        .first = *first, .comoving = header->comoving, .cosmic = cosmic_energy_start(first, header->time)};
}

bool run_log_open(RunLog *log, const char *folder, Error *error)
{
    char *phases = NULL;
    string_append(&phases, "time");
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        string_append(&phases, ",%s", phase_name(phase));
    const bool opened =
        table_open(&log->diagnostics, folder, "diagnostics.csv",
                   "time,kinetic,potential,energy,energy_error,virial_ratio,momentum_x,momentum_y,momentum_z,"
                   "angular_momentum_x,angular_momentum_y,angular_momentum_z,centre_x,centre_y,centre_z,"
                   "steps,step_size,force_evaluations,imbalance",
                   error) &&
        table_open(&log->timing, folder, "timing.csv", phases, error) &&
        table_open(&log->force_error, folder, "force_error.csv", "time,error_p99,error_max,sample,tolerance",
                   error);
    free(phases);
    return opened;
}

void run_log_list_state(RunLog *log, Ledger *ledger)
{
    LEDGER_ADD(ledger, "log.first", log->first);
    LEDGER_ADD(ledger, "log.energy_error", log->energy_error);
    LEDGER_ADD(ledger, "log.worst_energy_error", log->worst_energy_error);
    LEDGER_ADD(ledger, "log.checks", log->checks);
    if (log->comoving)
        LEDGER_ADD(ledger, "log.cosmic", log->cosmic);
}

/* A parabolic encounter has no energy to compare with, so its kinetic and potential energy stand in.
 * Nor has a box, whose potential has no natural zero. */
static double energy_error(const Conserved *first, const Conserved *now, bool periodic)
{
    const double energy = fabs((double)first->energy), parts = first->kinetic + fabs(first->potential);
    const double scale = periodic                ? fmax(now->kinetic, fabs(now->potential))
                         : energy > 1e-6 * parts ? energy
                                                 : parts;
    return scale > 0 ? (double)(now->energy - first->energy) / scale : 0;
}

static bool log_timing(RunLog *log, const Timers *timers, double time, Error *error)
{
    double row[1 + PHASE_COUNT] = {time}, *seconds = row + 1;
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        seconds[phase] = timers->seconds[phase] - log->logged.seconds[phase];
    comm_sum(seconds, PHASE_COUNT);
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        seconds[phase] = round(seconds[phase] / comm_size() * 1e6) / 1e6;
    log->logged = *timers;
    return APPEND(&log->timing, row, error);
}

bool run_log_state(RunLog *log, const Integrator *integrator, double time, const Conserved *now, Error *error)
{
    const System *system = &integrator->system;
    log->energy_error = log->comoving ? cosmic_energy_error(log->cosmic, now, time)
                                      : energy_error(&log->first, now, system->physics->box > 0);
    log->worst_energy_error = fmax(log->worst_energy_error, fabs(log->energy_error));
    const double *p = now->momentum, *l = now->angular_momentum, *c = now->centre_of_mass;
    // clang-format off
    const double row[] = {time, now->kinetic, now->potential, (double)now->energy, log->energy_error, now->virial_ratio,
                          p[0], p[1], p[2], l[0], l[1], l[2], c[0], c[1], c[2],
                          (double)integrator->effort.steps, integrator->effort.shortest_step,
                          (double)integrator->effort.body_forces / (double)integrator->body_count, gravity_interactions(system->gravity).imbalance};
    // clang-format on
    return APPEND(&log->diagnostics, row, error) && log_timing(log, system->timers, time, error);
}

bool run_log_force_error(RunLog *log, const GravityState *forces, double time, Error *error)
{
    if (forces->checks == log->checks)
        return true;
    log->checks = forces->checks;
    const double row[] = {time, forces->error.p99, forces->error.worst, (double)forces->error.sample,
                          forces->tolerance};
    return APPEND(&log->force_error, row, error);
}

void run_log_close(RunLog *log)
{
    table_close(&log->diagnostics);
    table_close(&log->timing);
    table_close(&log->force_error);
}
