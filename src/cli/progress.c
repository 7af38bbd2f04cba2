#include "cli/progress.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

#include "core/expansion.h"
#include "mpi/comm.h"

/* Seconds between lines. In a log they grow to a tenth of the time so far. */
#define LIVE_PAUSE 0.2
#define SHORTEST_PAUSE 2.0
#define LONGEST_PAUSE 300.0

Progress progress_start(bool comoving, double start, double resumed, double end)
{
    const double now = omp_get_wtime();
    return (Progress){.comoving = comoving,
                      .start = start,
                      .resumed = resumed,
                      .end = end,
                      .began = now,
                      .shown = now,
                      .live = isatty(STDERR_FILENO)};
}

Duration duration_of(double seconds)
{
    static const struct {
        double size, part;
        const char *name, *part_name;
    } units[] = {{86400, 3600, "d", "h"}, {3600, 60, "h", "min"}, {60, 1, "min", "s"}};
    Duration duration;
    snprintf(duration.text, sizeof duration.text, "%.*f s", seconds < 10, fmin(seconds, 60));
    for (int u = 2; u >= 0 && seconds >= units[u].size; u--)
        snprintf(duration.text, sizeof duration.text, "%.6g %s %d %s", floor(seconds / units[u].size),
                 units[u].name, (int)(fmod(seconds, units[u].size) / units[u].part), units[u].part_name);
    return duration;
}

void progress_clear(Progress *progress)
{
    if (progress->line_open)
        fputs("\r\033[K", stderr);
    progress->line_open = false;
}

void progress_show(Progress *progress, double time, uint64_t steps, double energy_error)
{
    const double now = omp_get_wtime(), spent = now - progress->began;
    const double pause = progress->live ? LIVE_PAUSE : fmin(fmax(spent / 10, SHORTEST_PAUSE), LONGEST_PAUSE);
    if (comm_rank() != 0 || now - progress->shown < pause || time <= progress->resumed)
        return;
    const double done = (time - progress->start) / (progress->end - progress->start);
    progress_clear(progress);
    fprintf(stderr, "%3.0f%%  %s = %-10.5g step %-7" PRIu64 " dE/E = %+.1e  %s left%s", floor(100 * done),
            time_symbol(progress->comoving), time, steps, energy_error,
            duration_of(spent * (progress->end - time) / (time - progress->resumed)).text,
            progress->live ? "" : "\n");
    progress->shown = now;
    progress->line_open = progress->live;
}
