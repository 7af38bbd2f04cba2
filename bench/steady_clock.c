/* Preloaded into SimGrid, which times each stretch of computing by the thread's processor time. On a virtual
 * machine that includes the host's pauses, and a thousand ranks would wait for every one. So the clock is
 * read at each beat of a timer, and advances by little more than a beat between two readings. */
#include "steady_clock.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

enum { BEAT = 400000, LONGEST_ADVANCE = 450000, SECOND = 1000000000 }; /* nanoseconds */

static __typeof__(clock_gettime) *true_clock;
static volatile int64_t latest, steady;
static volatile sig_atomic_t reading, held;

static void advance(int signal_number)
{
    (void)signal_number;
    if (reading)
        return;
    reading = 1;
    struct timespec time;
    true_clock(CLOCK_THREAD_CPUTIME_ID, &time);
    const int64_t now = time.tv_sec * SECOND + time.tv_nsec;
    if (!held)
        steady += now - latest < LONGEST_ADVANCE ? now - latest : LONGEST_ADVANCE;
    latest = now;
    reading = 0;
}

void steady_clock_hold(bool hold)
{
    advance(0);
    held = hold;
}

/* For this thread, which runs all the ranks. */
static void start_beating(void)
{
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = advance, .sa_flags = SA_RESTART}, NULL);
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMIN, ._sigev_un._tid = gettid()};
    timer_t timer;
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &(struct itimerspec){{0, BEAT}, {0, BEAT}}, NULL);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (!true_clock)
        true_clock = (__typeof__(true_clock))dlsym(RTLD_NEXT, "clock_gettime");
    if (clock != CLOCK_THREAD_CPUTIME_ID)
        return true_clock(clock, time);
    if (!latest)
        start_beating();
    advance(0);
    const int64_t now = steady;
    *time = (struct timespec){now / SECOND, now % SECOND};
    return 0;
}
