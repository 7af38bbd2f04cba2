/* When a run writes a checkpoint, and when it stops early: by the wall clock, or on a signal. */
#pragma once

#include "core/parameters.h"

/* In increasing order of urgency. From ALARM_TIME_LIMIT on, the run stops after its checkpoint. */
typedef enum {
    ALARM_NONE,
    ALARM_CHECK_LOCK,
    ALARM_CHECKPOINT,
    ALARM_TIME_LIMIT,
    ALARM_SIGUSR1,
    ALARM_SIGINT,
    ALARM_SIGTERM
} AlarmCause;

/* Times are those of the wall clock. */
typedef struct {
    double began, interval, next_lock_check, next_checkpoint, deadline;
    double polled, longest_gap; /* between two polls */
    uint64_t period, countdown; /* in substeps */
} Alarm;

/* From now on these signals ask for a checkpoint. Only a second SIGINT kills. */
void alarm_catch_signals(void);

/* As the job begins. */
Alarm alarm_create(const CheckpointSettings *settings);

/* Once the bodies are ready. The substeps of a few bodies are so short that only some of them poll. */
void alarm_arm(Alarm *alarm, uint64_t bodies);

/* Collective, after every substep, with the same answer on all ranks. `slow` says that it wrote a file. */
AlarmCause alarm_poll(Alarm *alarm, bool slow);

void alarm_checkpoint_written(Alarm *alarm);

/* A phrase such as "on SIGTERM". */
const char *alarm_reason(AlarmCause cause);
