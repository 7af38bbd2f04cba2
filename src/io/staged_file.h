/* A file that all ranks write under a temporary name, and that takes its own name only when it is whole. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "core/error.h"

typedef struct {
    char *path, *partial;
    int descriptor; /* negative until this rank first writes */

    /* For the writer to set, before it finishes. */
    bool durable;         /* it reaches the disk before it takes its name, and so survives a power cut */
    const char *previous; /* where a file that has the name moves to; NULL to replace it */
} StagedFile;

/* Collective. Creates it empty, having made sure that there is room for `bytes`. After a failure there is
 * nothing to finish. */
bool staged_begin(StagedFile *file, const char *path, uint64_t bytes, Error *error);

/* The same under a temporary name that no other job has, for MPI-IO. Open MPI takes a lock named after the
 * file, without its folder. If a job is killed meanwhile, that name would hang every later job on the node.
 */
bool staged_begin_tagged(StagedFile *file, const char *path, uint64_t bytes, Error *error);

/* What either adds to the name, as a pattern for fnmatch. Open MPI tries locks on a file beside it. */
#define STAGED_ENDING \
    "?(.[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]).partial?(.locktest.+([0-9]))"

/* Does nothing once there is an error, so that a writer need only ask at the end. */
void staged_write(StagedFile *file, uint64_t offset, const void *data, size_t bytes, Error *error);

/* Sends what this node has written so far on its way to the disk, which then works while the writer does. */
void staged_start_flush(StagedFile *file);

/* Collective. Puts it in place, or removes it if any rank has an error. */
bool staged_finish(StagedFile *file, Error *error);

/* Collective. Whether staged_begin would succeed for a small file. Removes what killed jobs left of it. */
bool staged_probe(const char *path, Error *error);

/* Collective. A file of rank 0's bytes. */
bool staged_write_whole(const char *path, const void *data, size_t bytes, Error *error);

/* Of a file, or of the names in a folder. Sets errno on a failure. */
bool flush_to_disk(const char *path);
