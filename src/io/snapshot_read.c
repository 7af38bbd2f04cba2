/* Shares the bodies of a file, or of a set of files, among the ranks. */
#include <inttypes.h>
#include <omp.h>
#include <stdlib.h>

#include "core/memory.h"
#include "core/paths.h"
#include "io/capacity.h"
#include "io/file_set.h"
#include "io/input_file.h"
#include "io/type_counts.h"
#include "mpi/comm.h"

typedef uint64_t Counts[TYPE_COUNT];

typedef struct {
    const InputSettings *input;
    InputFile named; /* the one that the user named, which every rank has open */
    uint64_t files;
    Counts *counts; /* of each file */
} Set;

static bool open_named(Set *set, Error *error)
{
    char *path = file_set_find(set->input->file);
    InputFile *file = &set->named;
    input_file_open(file, path, set->input, error);
    free(path);
    if (!comm_agree(error))
        return false;
    if (file->reader->survey)
        file->reader->survey(file->state, &file->contents, error);
    set->files = file->contents.files > 1 ? file->contents.files : 1;
    return comm_agree(error);
}

/* Looking for the last file first also bounds what a damaged header can make us allocate. */
static bool check_last_exists(const Set *set, Error *error)
{
    const char *named = set->named.source.path;
    char *last = file_set_member(named, set->files - 1);
    if (!last)
        error_input(error,
                    "%s is one of %" PRIu64
                    " files; name them base.0, base.1, ... or base.0.hdf5, base.1.hdf5, ...",
                    named, set->files);
    else if (!path_is_file(last))
        error_input(error, "%s is one of %" PRIu64 " files, but %s is missing; put them all in one folder",
                    named, set->files, last);
    free(last);
    return comm_agree(error);
}

static bool open_member(const Set *set, uint64_t number, InputFile *member, Error *error)
{
    const InputFile *named = &set->named;
    char *path = file_set_member(named->source.path, number);
    if (input_file_open(member, path, set->input, error) &&
        (member->reader != named->reader || member->contents.files != set->files ||
         member->contents.header.time != named->contents.header.time))
        error_input(
            error,
            "%s and %s differ in format, time or number of files; replace the one from another snapshot",
            path, named->source.path);
    free(path);
    return error->status == STATUS_DONE;
}

/* Each rank looks into a few of the files, so that none has to open them all. */
static bool count_bodies(Set *set, Error *error)
{
    if (set->files > 1 && !check_last_exists(set, error))
        return false;
    set->counts = memory_zeroed(set->files, sizeof(Counts));
    const Span mine = span_share(set->files, (size_t)comm_rank(), (size_t)comm_size());
    for (uint64_t f = mine.first; f < mine.end && error->status == STATUS_DONE; f++) {
        InputFile member = {0};
        if (set->files > 1)
            open_member(set, f, &member, error);
        for (int type = 0; type < TYPE_COUNT; type++)
            set->counts[f][type] = (set->files > 1 ? &member : &set->named)->contents.counts[type];
        input_file_close(&member);
    }
    comm_sum_counts(*set->counts, set->files * TYPE_COUNT);
    return comm_agree(error);
}

static bool add_up(const Set *set, Counts totals, Error *error)
{
    const uint64_t *stated = set->named.contents.totals;
    for (int type = 0; type < TYPE_COUNT; type++) {
        totals[type] = 0;
        for (uint64_t f = 0; f < set->files; f++)
            if (__builtin_add_overflow(totals[type], set->counts[f][type], &totals[type]))
                totals[type] = UINT64_MAX;
        /* Only the low word counts, as some codes leave rubbish in the high one. */
        if (counts_total(stated) && (uint32_t)stated[type] != (uint32_t)totals[type])
            return error_input(error,
                               "%s: the header gives a total of %" PRIu64
                               " bodies of type %d, but there are %" PRIu64
                               "; correct the header, or supply the rest of the set",
                               set->named.source.path, stated[type], type, totals[type]);
    }
    return counts_total(totals) || error_input(error, "%s holds no bodies", set->named.source.path);
}

static Bodies *read_share(Set *set, uint64_t total, Error *error)
{
    const Span share = span_share(total, (size_t)comm_rank(), (size_t)comm_size());
    Bodies *bodies = bodies_create(span_length(share));
    Span of_file = {0};
    for (uint64_t f = 0; f < set->files && error->status == STATUS_DONE; f++) {
        of_file = (Span){of_file.end, of_file.end + counts_total(set->counts[f])};
        const Span wanted = span_within(share, of_file);
        const uint64_t first = of_file.first + wanted.first;
        InputFile member = {0};
        if (span_length(wanted) && (set->files == 1 || open_member(set, f, &member, error)))
            input_file_read(set->files > 1 ? &member : &set->named, wanted, bodies, first - share.first,
                            first + 1, error);
        input_file_close(&member);
    }
    if (comm_agree(error))
        return bodies;
    bodies_destroy(bodies);
    return NULL;
}

static bool open_set(Set *set, Counts totals, Error *error)
{
    return open_named(set, error) && count_bodies(set, error) && add_up(set, totals, error);
}

static void close_set(Set *set)
{
    free(set->counts);
    input_file_close(&set->named);
}

bool snapshot_survey(const InputSettings *input, SnapshotHeader *header, uint64_t *total, Error *error)
{
    Set set = {.input = input};
    Counts totals = {0};
    const bool opened = open_set(&set, totals, error);
    *header = set.named.contents.header;
    *total = counts_total(totals);
    close_set(&set);
    return opened;
}

bool snapshot_read(const InputSettings *input, size_t bytes_per_body, Snapshot *snapshot,
                   SnapshotSource *source, Error *error)
{
    const double start = omp_get_wtime();
    Set set = {.input = input};
    Counts totals;
    *snapshot = (Snapshot){0};
    if (open_set(&set, totals, error) &&
        capacity_check(set.named.source.path, counts_total(totals), bytes_per_body, error))
        *snapshot = (Snapshot){read_share(&set, counts_total(totals), error), set.named.contents.header};
    *source = (SnapshotSource){.format = set.named.contents.format, .files = set.files};
    if (snapshot->bodies) { /* a table tells the types of its bodies only as they are read */
        count_types(snapshot->bodies, source->counts);
        comm_sum_counts(source->counts, TYPE_COUNT);
    }
    close_set(&set);
    source->seconds = omp_get_wtime() - start;
    return snapshot->bodies != NULL;
}
