#include "cli/job_log.h"

#include <stdlib.h>

#include "core/text.h"
#include "io/run_folder.h"
#include "io/table.h"
#include "mpi/placement.h"

void job_log_start(JobLog *log, const Integrator *integrator, double job_began)
{
    const Timers *timers = integrator->system.timers;
    *log = (JobLog){.integrator = integrator,
                    .job_began = job_began,
                    .began = timers->mark,
                    .ended = timers->mark,
                    .job_first_step = integrator->effort.steps,
                    .first_step = integrator->effort.steps,
                    .timers = *timers};
    *comm_traffic() = (Traffic){0};
}

static void compare_ranks(JobLog *log)
{
    comm_max(log->loads, log->waiting);
    for (size_t s = 0; s < log->waiting; s++)
        log->levels[log->level[s]].greatest_load += log->loads[s];
    log->waiting = 0;
}

void job_log_substep(JobLog *log, bool more)
{
    const Integrator *integrator = log->integrator;
    const uint64_t first = log->job_first_step;
    if (more && log->first_step == first && integrator->effort.steps > first) {
        job_log_start(log, integrator, log->job_began);
        log->job_first_step = first;
        return;
    }
    const GravityState *forces = gravity_state(integrator->system.gravity);
    LevelCost *cost = &log->levels[integrator->active_level];
    cost->substeps++;
    cost->active += (double)forces->active_count;
    cost->interactions += forces->interactions;
    cost->load += forces->load;
    cost->seconds += integrator->system.timers->mark - log->ended;
    log->ended = integrator->system.timers->mark;
    log->level[log->waiting] = (uint8_t)integrator->active_level;
    log->loads[log->waiting++] = forces->load;
    if (log->waiting == SUBSTEP_BATCH)
        compare_ranks(log);
}

void job_log_stop(JobLog *log)
{
    const Timers *now = log->integrator->system.timers;
    log->traffic = *comm_traffic();
    log->ended = now->mark;
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        log->timers.seconds[phase] = now->seconds[phase] - log->timers.seconds[phase];
    compare_ranks(log);
}

static double mean_of(double value)
{
    comm_sum(&value, 1);
    return value / comm_size();
}

static double greatest_of(double value)
{
    comm_max(&value, 1);
    return value;
}

static double imbalance_of(LevelCost cost)
{
    const double mean = mean_of(cost.load);
    return mean > 0 ? cost.greatest_load / mean : 1;
}

static bool write_levels(const JobLog *log, const char *folder, double time, Error *error)
{
    Table table;
    bool written = table_open(&table, folder, "levels.csv",
                              "time,level,substeps,active_bodies,seconds,imbalance", error);
    for (int level = 0; level < STEP_LEVELS && written; level++) {
        const LevelCost cost = log->levels[level];
        if (cost.substeps == 0)
            continue;
        const double active = mean_of(cost.active) * comm_size() / cost.substeps,
                     seconds = mean_of(cost.seconds);
        const double row[] = {time, level, cost.substeps, round(active), seconds, imbalance_of(cost)};
        written = table_append(&table, row, sizeof row / sizeof *row, error);
    }
    table_close(&table);
    return written;
}

enum { MOST_COLUMNS = 20 + PHASE_COUNT };

typedef struct {
    char *header;
    double values[MOST_COLUMNS];
    size_t count;
} Row;

static void put(Row *row, const char *name, double value)
{
    string_append(&row->header, "%s%s", row->count ? "," : "", name);
    row->values[row->count++] = value;
}

static Row job_row(const JobLog *log, double time)
{
    LevelCost all = {0};
    for (int level = 0; level < STEP_LEVELS; level++) {
        all.substeps += log->levels[level].substeps;
        all.load += log->levels[level].load;
        all.interactions += log->levels[level].interactions;
        all.greatest_load += log->levels[level].greatest_load;
    }
    Row row = {0};
    put(&row, "time", time);
    put(&row, "bodies", (double)log->integrator->body_count);
    put(&row, "nodes", placement_find().nodes);
    put(&row, "ranks", comm_size());
    put(&row, "threads", mean_of(omp_get_max_threads()));
    put(&row, "job_seconds", greatest_of(omp_get_wtime() - log->job_began));
    put(&row, "peak_memory", greatest_of((double)memory_peak()));
    put(&row, "steps", (double)(log->integrator->effort.steps - log->first_step));
    put(&row, "substeps", all.substeps);
    put(&row, "seconds", mean_of(log->ended - log->began));
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        put(&row, phase_name(phase), mean_of(log->timers.seconds[phase]));
    put(&row, "interactions", mean_of(all.interactions));
    put(&row, "imbalance", imbalance_of(all));
    put(&row, "bytes_sent", mean_of(log->traffic.bytes));
    put(&row, "most_bytes_sent", greatest_of(log->traffic.bytes));
    put(&row, "messages", mean_of(log->traffic.messages));
    put(&row, "neighbours", mean_of(log->traffic.neighbours));
    put(&row, "most_neighbours", greatest_of(log->traffic.neighbours));
    put(&row, "collectives", mean_of(log->traffic.collectives));
    put(&row, "collective_bytes", mean_of(log->traffic.collective_bytes));
    return row;
}

bool job_log_write(const JobLog *log, const char *folder, double time, Error *error)
{
    const Row row = job_row(log, time);
    Table table;
    const bool written = table_open(&table, folder, RUN_JOBS, row.header, error) &&
                         table_append(&table, row.values, row.count, error) &&
                         write_levels(log, folder, time, error);
    table_close(&table);
    free(row.header);
    return written;
}
