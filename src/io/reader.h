/* What a format must supply to be read. snapshot_read.c does the rest: sets of files, the ranks' shares,
 * and checking the bodies. */
#pragma once

#include "io/snapshot.h"
#include "io/source.h"

/* Bodies are read in batches that stay in the processor's cache until they have been checked. */
enum { BATCH_BODIES = 16384, BATCH_BYTES_PER_BODY = 72 };

/* Factors from one convention to another. */
typedef struct {
    double length, velocity, mass;
} Scale;

/* Of one file. Its bodies are in order of type. */
typedef struct {
    const char *format;
    SnapshotHeader header;
    Scale scale; /* from its numbers to those that SnapshotHeader describes; 1 unless the reader sets it */
    uint64_t counts[TYPE_COUNT];
    double common_mass[TYPE_COUNT];     /* 0 where each body has its own */
    uint64_t files, totals[TYPE_COUNT]; /* of the set that it is part of; 0 where it does not say */
    bool has_ids;
} Contents;

/* Bodies of one type, which follow each other in the file. Their type and common mass are filled in. */
typedef struct {
    int type;
    uint64_t first_of_type, first_of_file;
    size_t count;
    double *position[3], *velocity[3], *mass;
    uint64_t *id;
    uint8_t *types;
    uint16_t *galaxy;
    void *scratch; /* BATCH_BYTES_PER_BODY for each */
} Batch;

/* `state` is the reader's own, and starts as zeros. The source and the contents outlive it. */
typedef struct {
    size_t state_size;
    bool (*recognises)(const Source *source);
    bool (*open)(void *state, const Source *source, const InputSettings *input, Contents *contents,
                 Error *error);
    bool (*read)(void *state, const Batch *batch, Error *error);

    /* The rest may be NULL. */
    void (*close)(void *state); /* also after `open` has failed */

    /* For lines, which must be counted before they can be shared out: all ranks call it, after `open`. */
    void (*survey)(void *state, Contents *contents, Error *error);
    uint64_t (*line_of)(void *state, uint64_t body);
} Reader;

extern const Reader gadget_reader, tipsy_reader, hdf5_reader, text_reader;

/* For headers that do not say whether their time is a scale factor. */
bool header_looks_comoving(const SnapshotHeader *header);

/* Some programs write H0 in km/s/Mpc where a header wants h. */
static inline double header_hubble(double stated)
{
    return stated >= 20 && stated <= 200 ? stated / 100 : stated;
}

/* Fails, for a file that has bodies of a type beyond the last. */
bool reader_refuse_type(const char *path, int type, Error *error);
