#include "analysis/study.h"

#include <dirent.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/log_file.h"
#include "analysis/results.h"
#include "core/memory.h"
#include "io/run_folder.h"

const char *figure_name(Figure figure)
{
    static const char *const names[FIGURE_PHASES] = {
        "bodies",  "nodes",      "ranks",     "threads",     "repeats",    "seconds_per_step", "spread",
        "speedup", "efficiency", "imbalance", "peak_memory", "node_hours", "bytes_exchanged"};
    return figure < FIGURE_PHASES ? names[figure] : phase_name((Phase)(figure - FIGURE_PHASES));
}

static double cell(const LogFile *jobs, size_t row, const char *name)
{
    const size_t column = log_file_column(jobs, name);
    return column < jobs->columns ? log_file_value(jobs, row, column) : NAN;
}

static StudyPoint point_of(const LogFile *jobs, size_t row)
{
    StudyPoint point;
    double *figures = point.figures;
    const double steps = cell(jobs, row, "steps");
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        const double value = cell(jobs, row, figure_name(figure));
        /* An earlier release spent nothing on a phase that it lacked. */
        figures[figure] = figure < FIGURE_PHASES ? value : isnan(value) ? 0 : value / steps;
    }
    figures[FIGURE_SECONDS] = cell(jobs, row, "seconds") / steps;
    figures[FIGURE_BYTES] = (cell(jobs, row, "bytes_sent") + cell(jobs, row, "collective_bytes")) / steps;
    figures[FIGURE_NODE_HOURS] = cell(jobs, row, "job_seconds") * figures[FIGURE_NODES] / 3600;
    return point;
}

static double cores_of(const StudyPoint *point)
{
    return point->figures[FIGURE_RANKS] * point->figures[FIGURE_THREADS];
}

static bool add_run(Study *study, const char *folder, Error *error)
{
    LogFile jobs;
    const bool read = log_file_read(folder, RUN_JOBS, &jobs, error);
    for (size_t row = 0; read && row < jobs.rows; row++) {
        const StudyPoint point = point_of(&jobs, row);
        const double work = point.figures[FIGURE_SECONDS] * cores_of(&point) / point.figures[FIGURE_BODIES];
        if (!(isfinite(work) && work > 0)) /* a job that finished no step */
            continue;
        study->points = memory_reserve(study->points, &study->capacity, study->count + 1, sizeof point);
        study->points[study->count++] = point;
    }
    log_file_free(&jobs);
    return read;
}

bool study_add(Study *study, const char *folder, Error *error)
{
    const size_t before = study->count;
    bool read = add_run(study, folder, error);
    DIR *listing = study->count == before ? opendir(folder) : NULL;
    for (const struct dirent *entry; read && listing && (entry = readdir(listing));) {
        char *inner = memory_printf("%s/%s", folder, entry->d_name);
        read = entry->d_name[0] == '.' || !path_is_folder(inner) || add_run(study, inner, error);
        free(inner);
    }
    if (listing)
        closedir(listing);
    return read &&
           (study->count > before ||
            error_input(error,
                        "%s has no " RUN_JOBS " with a whole step in it; name the output.dir of a run "
                        "that has ended, or a folder of such runs",
                        folder));
}

static int order_of(double a, double b) { return (a > b) - (a < b); }

static int by_size(const StudyPoint *a, const StudyPoint *b)
{
    int order = order_of(cores_of(a), cores_of(b));
    for (Figure figure = FIGURE_BODIES; figure <= FIGURE_THREADS && !order; figure++)
        order = order_of(a->figures[figure], b->figures[figure]);
    return order;
}

static int by_size_and_time(const void *first, const void *second)
{
    const StudyPoint *a = first, *b = second;
    const int order = by_size(a, b);
    return order ? order : order_of(a->figures[FIGURE_SECONDS], b->figures[FIGURE_SECONDS]);
}

static StudyPoint merge(const StudyPoint *repeats, size_t count)
{
    StudyPoint median = repeats[(count - 1) / 2];
    double *figures = median.figures;
    figures[FIGURE_REPEATS] = (double)count;
    figures[FIGURE_SPREAD] = (repeats[count - 1].figures[FIGURE_SECONDS] - repeats->figures[FIGURE_SECONDS]) /
                             figures[FIGURE_SECONDS];
    figures[FIGURE_NODE_HOURS] = 0;
    for (size_t r = 0; r < count; r++)
        figures[FIGURE_NODE_HOURS] += repeats[r].figures[FIGURE_NODE_HOURS];
    return median;
}

static double rate_of(const StudyPoint *point)
{
    return point->figures[FIGURE_BODIES] / point->figures[FIGURE_SECONDS];
}

void study_reduce(Study *study)
{
    StudyPoint *points = study->points;
    qsort(points, study->count, sizeof *points, by_size_and_time);
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < study->count; first = end) {
        while (end < study->count && !by_size(&points[first], &points[end]))
            end++;
        StudyPoint *point = &points[kept++];
        *point = merge(&points[first], end - first);
        point->figures[FIGURE_SPEEDUP] = rate_of(point) / rate_of(points);
        point->figures[FIGURE_EFFICIENCY] =
            point->figures[FIGURE_SPEEDUP] * cores_of(points) / cores_of(point);
    }
    study->count = kept;
}
