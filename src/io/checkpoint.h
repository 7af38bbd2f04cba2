/* The file that holds a run's whole state: ledger entries under /State, and under /Bodies each column, in
 * the order of the ranks. All are lists of bytes with a checksum. Every function is collective.
 *
 * A reader that fails with STATUS_FAILED has found the file damaged, and its message is only the reason. */
#pragma once

#include "core/bodies.h"
#include "core/error.h"
#include "core/ledger.h"

/* It goes up whenever a column or a ledger entry comes, goes or changes its meaning, for a run that
 * the last release could make. */
enum { CHECKPOINT_FORMAT_VERSION = 2 };

/* The file is on the disk before it takes its name, and one that had the name moves to `previous`.
 * Both that and `bodies` may be NULL. */
bool checkpoint_write(const char *path, const char *previous, const Ledger *ledger, const Bodies *bodies,
                      Error *error);

/* About how many bytes that takes, for `total` bodies with these columns. Not collective. */
uint64_t checkpoint_size(const Bodies *bodies, uint64_t total);

typedef struct Checkpoint Checkpoint;

/* Returns NULL on an error. */
Checkpoint *checkpoint_open(const char *path, Error *error);
void checkpoint_close(Checkpoint *checkpoint);

/* Over all ranks; 0 for a file without bodies. */
uint64_t checkpoint_body_count(const Checkpoint *checkpoint);
int checkpoint_ranks(const Checkpoint *checkpoint);

bool checkpoint_read_ledger(const Checkpoint *checkpoint, const Ledger *ledger, Error *error);

/* A new string from an entry of any length, or NULL on an error. */
char *checkpoint_read_text(const Checkpoint *checkpoint, const char *name, Error *error);

/* Each rank's own bodies with their results if there are as many ranks as wrote them, and else equal shares.
 * They have the columns that bodies_create gives. Returns NULL on an error. */
Bodies *checkpoint_read_bodies(Checkpoint *checkpoint, Error *error);

/* The columns that have been added to those bodies since. */
bool checkpoint_read_added_columns(const Checkpoint *checkpoint, Bodies *bodies, Error *error);
