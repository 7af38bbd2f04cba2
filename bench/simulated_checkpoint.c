/* HDF5 is built on the real MPI. So that repeats need not start up again, each simulated rank keeps its
 * checkpoint in a plain file under $SIMULATED_STATE, as a list of named blocks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/checkpoint.h"
#include "mpi/comm.h"

typedef struct {
    char name[56];
    size_t bytes;
} Label;

struct Checkpoint {
    uint64_t total;
    size_t columns_read;
};

static const char *const result_names[] = {"ax", "ay", "az", "potential"};

static double *result_of(const Bodies *bodies, int k)
{
    return k < 3 ? bodies->acceleration[k] : bodies->potential;
}

static FILE *open_state(const char *mode)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%d", getenv("SIMULATED_STATE"), comm_rank());
    FILE *file = fopen(path, mode);
    if (!file)
        abort();
    return file;
}

static void put(FILE *file, const char *name, const void *data, size_t bytes)
{
    Label label = {.bytes = bytes};
    snprintf(label.name, sizeof label.name, "%s", name);
    if (!fwrite(&label, sizeof label, 1, file) || fwrite(data, 1, bytes, file) != bytes)
        abort();
}

/* Returns the block's size. Without `data`, that is all. */
static size_t get(const char *name, void *data)
{
    FILE *file = open_state("r");
    Label label = {0};
    while (strcmp(label.name, name) != 0)
        if (fseek(file, (long)label.bytes, SEEK_CUR) || !fread(&label, sizeof label, 1, file))
            abort();
    if (data && fread(data, 1, label.bytes, file) != label.bytes)
        abort();
    fclose(file);
    return label.bytes;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

bool checkpoint_write(const char *path, const char *previous, const Ledger *ledger, const Bodies *bodies,
                      Error *error)
{
    if (!bodies)
        return true;
    FILE *file = open_state("w");
    for (const LedgerEntry *entry = ledger->entries; entry < ledger->entries + ledger->count; entry++)
        put(file, entry->name, entry->data, entry->bytes);
    for (const Column *column = bodies->columns; column < bodies->columns + bodies->column_count; column++)
        put(file, column->name, column_data(column), bodies->count * column->size);
    for (int k = 0; k < 4; k++)
        put(file, result_names[k], result_of(bodies, k), bodies->count * sizeof(double));
    FILE *sign = fopen(path, "w");
    if (fclose(file) || !sign || fclose(sign))
        abort();
    return true;
}

uint64_t checkpoint_size(const Bodies *bodies, uint64_t total) { return 0; }

static size_t own_count(void) { return get("mass", NULL) / sizeof(double); }

Checkpoint *checkpoint_open(const char *path, Error *error)
{
    Checkpoint *checkpoint = memory_zeroed(1, sizeof *checkpoint);
    checkpoint->total = comm_total(own_count());
    return checkpoint;
}

void checkpoint_close(Checkpoint *checkpoint) { free(checkpoint); }
uint64_t checkpoint_body_count(const Checkpoint *checkpoint) { return checkpoint->total; }
int checkpoint_ranks(const Checkpoint *checkpoint) { return comm_size(); }

bool checkpoint_read_ledger(const Checkpoint *checkpoint, const Ledger *ledger, Error *error)
{
    for (const LedgerEntry *entry = ledger->entries; entry < ledger->entries + ledger->count; entry++)
        get(entry->name, entry->data);
    return true;
}

char *checkpoint_read_text(const Checkpoint *checkpoint, const char *name, Error *error)
{
    char *text = memory_zeroed(get(name, NULL) + 1, 1);
    get(name, text);
    return text;
}

bool checkpoint_read_added_columns(const Checkpoint *checkpoint, Bodies *bodies, Error *error)
{
    for (size_t c = checkpoint->columns_read; c < bodies->column_count; c++)
        get(bodies->columns[c].name, column_data(&bodies->columns[c]));
    return true;
}

Bodies *checkpoint_read_bodies(Checkpoint *checkpoint, Error *error)
{
    Bodies *bodies = bodies_create(own_count());
    checkpoint_read_added_columns(checkpoint, bodies, error);
    checkpoint->columns_read = bodies->column_count;
    for (int k = 0; k < 4; k++)
        get(result_names[k], result_of(bodies, k));
    return bodies;
}
