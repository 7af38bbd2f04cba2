/* A run, shared by the files that begin it, resume it and advance it. Every function is collective. */
#pragma once

#include "cli/alarm.h"
#include "cli/job_log.h"
#include "cli/key_record.h"
#include "cli/observer.h"
#include "cli/progress.h"
#include "cli/run_log.h"
#include "integrators/schedule.h"
#include "io/folder_lock.h"
#include "io/run_folder.h"

/* All that is needed to tell, without the bodies, whether a run is over. */
typedef struct {
    FolderMark written;
    uint64_t steps;
    Due recorded; /* at the present time */
} Milestone;

typedef struct {
    Parameters *parameters;
    char *given_keys; /* as in KeyRecord */
    FolderLock *lock;
    Alarm alarm;

    Snapshot snapshot; /* its time is that of the latest substep */
    Milestone milestone;
    Timers timers;
    Expansion expansion; /* of a comoving run, whose bodies' velocities are momenta as in Epoch */
    System system;
    Integrator *integrator; /* NULL in a run that was over before this job */
    Schedule schedule;
    RunLog log;
    JobLog job;
    Observer *observer;
    Progress progress;
    Conserved conserved; /* as last measured */
    bool may_collide;
} Run;

/* Takes the folder, and makes the run ready for its next substep: from a checkpoint if there is one. */
bool run_open(Run *run, Error *error);

/* Also after a failure. */
void run_close(Run *run);

/* Without bodies, it serves only to recognise the run. */
bool run_checkpoint(Run *run, CheckpointAge age, bool with_bodies, Error *error);

static inline Conserved run_measure(const Run *run)
{
    const Bodies *bodies = run->snapshot.bodies;
    const Conserved sums = (bodies->quad.potential ? conserved_measure_quad : conserved_measure_double)(
        bodies, run->system.physics, gravity_residence(run->system.gravity));
    return run->snapshot.header.comoving ? cosmic_energy_peculiar(sums, run->snapshot.header.time) : sums;
}

/* A body's velocity in the run, over that in a snapshot. */
static inline double run_velocity_ratio(const Run *run)
{
    return run->snapshot.header.comoving ? pow(run->snapshot.header.time, 1.5) : 1;
}

static inline bool run_is_out_of_steps(const Run *run)
{
    const uint64_t most = run->parameters->time.max_steps;
    return most && run->milestone.steps >= most;
}
