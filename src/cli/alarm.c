#include "cli/alarm.h"

#include <math.h>
#include <omp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "mpi/comm.h"

/* A run stops when the time that is left is so many of its longest gaps between polls, which have held
 * a snapshot or a checkpoint, plus this share of the job, up to that many seconds. */
#define GAPS_IN_HAND 4
#define RESERVE_SHARE 0.05
#define LONGEST_RESERVE 120.0

/* Seconds. A job that was suspended, and lost its folder meanwhile, must not go on adding to the logs. */
#define LOCK_CHECK_PAUSE 1.0

enum { BODIES_BETWEEN_POLLS = 256 };

static atomic_int signalled;

static void note_signal(int number)
{
    signalled = number == SIGUSR1 ? ALARM_SIGUSR1 : number == SIGINT ? ALARM_SIGINT : ALARM_SIGTERM;
}

void alarm_catch_signals(void)
{
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    action.sa_flags |= SA_RESETHAND;
    sigaction(SIGINT, &action, NULL);
}

Alarm alarm_create(const CheckpointSettings *settings)
{
    const char *job_end = getenv("SLURM_JOB_END_TIME");
    double left = settings->time_limit > 0 ? settings->time_limit : INFINITY, end;
    if (job_end && text_to_number(text_of(job_end), '.', &end) && end > 0)
        left = fmin(left, end - (double)time(NULL));
    return (Alarm){.began = omp_get_wtime(),
                   .interval = settings->interval,
                   .deadline = omp_get_wtime() + left - fmin(RESERVE_SHARE * left, LONGEST_RESERVE)};
}

void alarm_arm(Alarm *alarm, uint64_t bodies)
{
    alarm->period = alarm->interval < 1 ? 0 : BODIES_BETWEEN_POLLS / bodies;
    alarm->polled = omp_get_wtime();
    alarm_checkpoint_written(alarm);
}

AlarmCause alarm_poll(Alarm *alarm, bool slow)
{
    if (alarm->countdown && !slow) {
        alarm->countdown--;
        return ALARM_NONE;
    }
    alarm->countdown = alarm->period;
    const double now = omp_get_wtime();
    alarm->longest_gap = fmax(alarm->longest_gap, now - alarm->polled);
    alarm->polled = now;
    const bool late = now + GAPS_IN_HAND * alarm->longest_gap >= alarm->deadline;
    double cause = fmax(signalled, late                            ? ALARM_TIME_LIMIT
                                   : now >= alarm->next_checkpoint ? ALARM_CHECKPOINT
                                   : now >= alarm->next_lock_check ? ALARM_CHECK_LOCK
                                                                   : ALARM_NONE);
    comm_max(&cause, 1);
    if (cause != ALARM_NONE)
        alarm->next_lock_check = now + LOCK_CHECK_PAUSE;
    return (AlarmCause)cause;
}

void alarm_checkpoint_written(Alarm *alarm) { alarm->next_checkpoint = omp_get_wtime() + alarm->interval; }

const char *alarm_reason(AlarmCause cause)
{
    static const char *const reasons[] = {[ALARM_TIME_LIMIT] = "ahead of the job's time limit",
                                          [ALARM_SIGUSR1] = "on SIGUSR1",
                                          [ALARM_SIGINT] = "on SIGINT",
                                          [ALARM_SIGTERM] = "on SIGTERM"};
    return reasons[cause];
}
