#include "io/checkpoint.h"

#include <stdlib.h>
#include <string.h>

#include "core/threads.h"
#include "core/version.h"
#include "integrators/trend.h"
#include "io/checksum.h"
#include "io/hdf5_shared.h"
#include "io/staged_file.h"
#include "mpi/comm.h"
#include "mpi/transfer.h"

enum { METADATA_BYTES = 1 << 16, RESULT_COUNT = 4 };

static const char rank_spans_name[] = "rank_spans";

/* This rank's part of a dataset: elements [first, first + count) of `total`. */
typedef struct {
    const char *name;
    void *data;
    size_t size;
    uint64_t first, count, total;
} Slice;

/* The bodies' columns, and then their results. */
static Slice column_slice(const Bodies *bodies, size_t c, uint64_t first, uint64_t total)
{
    static const char *const names[RESULT_COUNT] = {"ax", "ay", "az", "potential"};
    if (c < bodies->column_count) {
        const Column *column = &bodies->columns[c];
        return (Slice){column->name, column_data(column), column->size, first, bodies->count, total};
    }
    const size_t k = c - bodies->column_count;
    return (Slice){names[k],       k < 3 ? bodies->acceleration[k] : bodies->potential,
                   sizeof(double), first,
                   bodies->count,  total};
}

/* Rank 0 speaks for all. */
static Slice entry_slice(LedgerEntry entry)
{
    return (Slice){entry.name, entry.data, entry.bytes, 0, comm_rank() == 0, 1};
}

static uint64_t checksum_over_ranks(Slice slice)
{
    return comm_total(checksum_of(slice.data, slice.size, slice.first, slice.count));
}

static void write_slice(hid_t group, Slice slice, const char *path, Error *error)
{
    if (!comm_agree(error))
        return;
    const hid_t dataset =
        hdf5_create_dataset(group, slice.name, H5T_NATIVE_UINT8, slice.total * slice.size, 1, 0);
    const uint64_t checksum = checksum_over_ranks(slice), bytes = slice.count * slice.size;
    hdf5_expect(dataset >= 0 && hdf5_put(dataset, "Checksum", H5T_NATIVE_UINT64, &checksum, 0), path, error);
    for (uint64_t done = 0; comm_agree(error) && comm_total(done < bytes);) {
        const size_t chunk = transfer_chunk(bytes - done);
        hdf5_expect(hdf5_write_rows(dataset, H5T_NATIVE_UINT8, slice.first * slice.size + done, chunk,
                                    (const char *)slice.data + done),
                    path, error);
        done += chunk;
    }
    hdf5_expect(H5Dclose(dataset) >= 0, path, error);
}

static void write_bodies(hid_t file, const Bodies *bodies, uint64_t total, StagedFile *staged, Error *error)
{
    const char *path = staged->path;
    const hid_t group = hdf5_create_group(file, "Bodies");
    uint64_t range[2] = {bodies->count};
    comm_counts_before(range, 1);
    range[1] = range[0] + bodies->count;
    write_slice(
        group, (Slice){rank_spans_name, range, sizeof range, (uint64_t)comm_rank(), 1, (uint64_t)comm_size()},
        path, error);
    for (size_t c = 0; c < bodies->column_count + RESULT_COUNT; c++) {
        write_slice(group, column_slice(bodies, c, range[0], total), path, error);
        staged_start_flush(staged);
    }
    H5Gclose(group);
}

static void write_state(hid_t file, const Ledger *ledger, uint64_t total, const char *path, Error *error)
{
    const hid_t header = hdf5_create_group(file, "Orbis"), state = hdf5_create_group(file, "State");
    bool written = hdf5_put_integer(header, "CheckpointVersion", CHECKPOINT_FORMAT_VERSION);
    written &= hdf5_put_string(header, "Build", "orbis " ORBIS_VERSION);
    written &= hdf5_put_integer(header, "Ranks", comm_size());
    written &= hdf5_put(header, "Bodies", H5T_NATIVE_UINT64, &total, 0);
    hdf5_expect(written, path, error);
    for (size_t e = 0; e < ledger->count; e++)
        write_slice(state, entry_slice(ledger->entries[e]), path, error);
    H5Gclose(state);
    H5Gclose(header);
}

uint64_t checkpoint_size(const Bodies *bodies, uint64_t total)
{
    uint64_t bytes = METADATA_BYTES;
    for (size_t c = 0; bodies && c < bodies->column_count + RESULT_COUNT; c++)
        bytes += total * column_slice(bodies, c, 0, total).size;
    return bytes;
}

bool checkpoint_write(const char *path, const char *previous, const Ledger *ledger, const Bodies *bodies,
                      Error *error)
{
    const uint64_t total = bodies ? comm_total(bodies->count) : 0;
    StagedFile staged;
    if (!staged_begin_tagged(&staged, path, checkpoint_size(bodies, total), error))
        return false;
    staged.previous = previous;
    staged.durable = true;
    const hid_t file = hdf5_create_shared(staged.partial);
    hdf5_expect(file >= 0, path, error);
    if (comm_agree(error)) {
        write_state(file, ledger, total, path, error);
        if (bodies)
            write_bodies(file, bodies, total, &staged, error);
        hdf5_expect(H5Fclose(file) >= 0, path, error);
    }
    return staged_finish(&staged, error);
}

struct Checkpoint {
    hid_t file;
    int version, ranks;
    uint64_t total;
    uint64_t first; /* of this rank's bodies */
    size_t columns_read;
};

static void read_header(Checkpoint *checkpoint, const char *path, Error *error)
{
    const Hdf5Input input = {checkpoint->file, path, &(Error){0}};
    if (checkpoint->file < 0)
        error_failure(error, "%s", hdf5_reason().text);
    else if (!hdf5_get(input, "Orbis", "CheckpointVersion", H5T_NATIVE_INT, &checkpoint->version, 1) ||
             !hdf5_get(input, "Orbis", "Ranks", H5T_NATIVE_INT, &checkpoint->ranks, 1) ||
             !hdf5_get(input, "Orbis", "Bodies", H5T_NATIVE_UINT64, &checkpoint->total, 1))
        error_failure(error, "its header cannot be read");
    else if (checkpoint->version < 1 || checkpoint->version > CHECKPOINT_FORMAT_VERSION)
        error_input(
            error,
            "%s has checkpoint format %d, and this Orbis reads formats 1 to %d; resume with the Orbis that "
            "wrote it, or start a new run from a snapshot",
            path, checkpoint->version, CHECKPOINT_FORMAT_VERSION);
}

Checkpoint *checkpoint_open(const char *path, Error *error)
{
    Checkpoint *checkpoint = memory_zeroed(1, sizeof *checkpoint);
    hdf5_quieten();
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true); /* the folder's lock guards it, also where flock is missing */
    checkpoint->file = H5Fopen(path, H5F_ACC_RDONLY, access);
    read_header(checkpoint, path, error);
    H5Pclose(access);
    if (comm_agree(error))
        return checkpoint;
    checkpoint_close(checkpoint);
    return NULL;
}

void checkpoint_close(Checkpoint *checkpoint)
{
    if (checkpoint)
        H5Fclose(checkpoint->file);
    free(checkpoint);
}

uint64_t checkpoint_body_count(const Checkpoint *checkpoint) { return checkpoint->total; }
int checkpoint_ranks(const Checkpoint *checkpoint) { return checkpoint->ranks; }

static hid_t open_dataset(const Checkpoint *checkpoint, const char *group, const char *name, uint64_t *bytes)
{
    char *path = memory_printf("%s/%s", group, name);
    const hid_t dataset = H5Dopen2(checkpoint->file, path, H5P_DEFAULT);
    free(path);
    *bytes = H5Dget_storage_size(dataset);
    return dataset;
}

static bool read_bytes(hid_t dataset, hsize_t first, hsize_t count, void *data)
{
    const hid_t in_file = H5Dget_space(dataset), in_memory = H5Screate_simple(1, &count, NULL);
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &first, NULL, &count, NULL);
    const bool read = H5Dread(dataset, H5T_NATIVE_UINT8, in_memory, in_file, H5P_DEFAULT, data) >= 0;
    H5Sclose(in_memory);
    H5Sclose(in_file);
    return read;
}

static bool read_slice(const Checkpoint *checkpoint, const char *group, Slice slice, Error *error)
{
    uint64_t bytes, checksum = 0;
    const hid_t dataset = open_dataset(checkpoint, group, slice.name, &bytes);
    const hid_t attribute = H5Aopen(dataset, "Checksum", H5P_DEFAULT);
    if (bytes != slice.total * slice.size || H5Aread(attribute, H5T_NATIVE_UINT64, &checksum) < 0 ||
        !read_bytes(dataset, slice.first * slice.size, slice.count * slice.size, slice.data))
        error_failure(error, "/%s/%s cannot be read", group, slice.name);
    H5Aclose(attribute);
    H5Dclose(dataset);
    return comm_agree(error) && (checksum_over_ranks(slice) == checksum ||
                                 error_failure(error, "/%s/%s fails its checksum", group, slice.name));
}

static bool read_entry(const Checkpoint *checkpoint, LedgerEntry entry, Error *error)
{
    if (!read_slice(checkpoint, "State", entry_slice(entry), error))
        return false;
    comm_broadcast(entry.data, entry.bytes);
    return true;
}

bool checkpoint_read_ledger(const Checkpoint *checkpoint, const Ledger *ledger, Error *error)
{
    for (const LedgerEntry *entry = ledger->entries; entry < ledger->entries + ledger->count; entry++)
        if ((!entry->by_rank || checkpoint->ranks == comm_size()) && !read_entry(checkpoint, *entry, error))
            return false;
    return true;
}

char *checkpoint_read_text(const Checkpoint *checkpoint, const char *name, Error *error)
{
    uint64_t bytes;
    H5Dclose(open_dataset(checkpoint, "State", name, &bytes));
    char *text = memory_zeroed(bytes + 1, 1);
    if (read_entry(checkpoint, (LedgerEntry){name, text, bytes, false}, error))
        return text;
    free(text);
    return NULL;
}

static bool read_columns(const Checkpoint *checkpoint, Bodies *bodies, size_t count, Error *error)
{
    for (size_t c = 0; c < count; c++)
        if (!read_slice(checkpoint, "Bodies", column_slice(bodies, c, checkpoint->first, checkpoint->total),
                        error))
            return false;
    return true;
}

Bodies *checkpoint_read_bodies(Checkpoint *checkpoint, Error *error)
{
    const uint64_t rank = (uint64_t)comm_rank(), ranks = (uint64_t)comm_size();
    const bool same_ranks = checkpoint->ranks == comm_size();
    Span own = span_share(checkpoint->total, rank, ranks);
    if (same_ranks &&
        !read_slice(checkpoint, "Bodies", (Slice){rank_spans_name, &own, sizeof own, rank, 1, ranks}, error))
        return NULL;
    Bodies *bodies = bodies_create(own.end - own.first);
    checkpoint->first = own.first;
    checkpoint->columns_read = bodies->column_count;
    if (read_columns(checkpoint, bodies, bodies->column_count + (same_ranks ? RESULT_COUNT : 0), error))
        return bodies;
    bodies_destroy(bodies);
    return NULL;
}

static bool read_trend_of_format_1(const Checkpoint *checkpoint, Slice slice, Error *error)
{
    Trend *trend = slice.data;
    struct {
        float rate;
        int8_t share[4];
    } *old = slice.data = memory_allocate(slice.count, slice.size = sizeof *old);
    const bool read = read_slice(checkpoint, "Bodies", slice, error);
    for (size_t i = 0; read && i < slice.count; i++)
        if (old[i].rate > 0)
            trend[i] = trend_from(old[i].rate, (double[]){old[i].share[0] / 127.0, old[i].share[1] / 127.0,
                                                          old[i].share[2] / 127.0});
    free(old);
    return read;
}

static bool read_added_column(const Checkpoint *checkpoint, Slice slice, Error *error)
{
    if (checkpoint->version == 1 && !strcmp(slice.name, "trend"))
        return read_trend_of_format_1(checkpoint, slice, error);
    if (checkpoint->ranks == 1 &&
        !strcmp(slice.name, "cost")) /* it had nothing to balance, and may have kept none */
        return true;
    return read_slice(checkpoint, "Bodies", slice, error);
}

bool checkpoint_read_added_columns(const Checkpoint *checkpoint, Bodies *bodies, Error *error)
{
    for (size_t c = checkpoint->columns_read; c < bodies->column_count; c++)
        if (!read_added_column(checkpoint, column_slice(bodies, c, checkpoint->first, checkpoint->total),
                               error))
            return false;
    return true;
}
