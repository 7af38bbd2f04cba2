/* orbis compare: the differences between two snapshots, or between the last ones of two runs. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/differences.h"
#include "analysis/results.h"
#include "cli/commands.h"
#include "cli/past_run.h"
#include "cli/say.h"
#include "core/memory.h"
#include "mpi/comm.h"

static bool read_operand(const char *path, Parameters *parameters, Snapshot *snapshot, Error *error)
{
    if (!path_is_folder(path))
        return past_run_snapshot(path, parameters, snapshot, error);
    PathList snapshots = results_snapshots(path);
    const bool read =
        snapshots.count
            ? past_run_snapshot(snapshots.paths[snapshots.count - 1], parameters, snapshot, error)
            : error_input(error, "%s holds no snapshot_NNNN.hdf5; name a run's output.dir, or one snapshot",
                          path);
    path_list_free(&snapshots);
    return read;
}

static void print_difference(const char *name, const Difference *difference)
{
    printf(", \"%s\": {\"rms\": %.9g, \"median\": %.3g, \"p99\": %.3g, \"max\": %.9g, \"max_id\": %" PRIu64
           ", \"scale\": %.9g}",
           name, difference->rms, difference->median, difference->p99, difference->largest,
           difference->largest_id, difference->scale);
}

static bool compare(const Snapshot *snapshots, const char *const *names, Error *error)
{
    const SnapshotHeader *a = &snapshots[0].header, *b = &snapshots[1].header;
    if (units_known(a->units) && units_known(b->units) && !units_alike(a->units, b->units))
        return error_input(error, "%s and %s have different units; compare snapshots in the same ones",
                           names[0], names[1]);
    const double box = fabs(a->box_size - b->box_size) <= 1e-6 * a->box_size ? a->box_size : 0;
    Comparison comparison;
    if (!bodies_compare((Bodies *[]){snapshots[0].bodies, snapshots[1].bodies}, box, names, &comparison,
                        error))
        return false;
    if (fabs(a->time - b->time) > 1e-9 * fabs(a->time))
        say("The two are at different times, %g and %g", a->time, b->time);
    if (comm_rank() != 0)
        return true;
    printf("{\"bodies\": %" PRIu64 ", \"only_in_a\": %" PRIu64 ", \"only_in_b\": %" PRIu64
           ", \"time_a\": %s, \"time_b\": %s",
           comparison.matched, comparison.unmatched[0], comparison.unmatched[1], digits_of(a->time).text,
           digits_of(b->time).text);
    print_difference("position", &comparison.position);
    print_difference("velocity", &comparison.velocity);
    puts("}");
    return true;
}

bool command_compare(const Arguments *arguments, Error *error)
{
    char *first = memory_printf("%s", arguments->parameters->input.file);
    const char *const names[2] = {first, arguments->output};
    Snapshot snapshots[2] = {0};
    const bool done = read_operand(names[0], arguments->parameters, &snapshots[0], error) &&
                      read_operand(names[1], arguments->parameters, &snapshots[1], error) &&
                      compare(snapshots, names, error);
    bodies_destroy(snapshots[0].bodies);
    bodies_destroy(snapshots[1].bodies);
    free(first);
    return done;
}
