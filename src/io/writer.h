/* What the writers of all formats share. Files hold bodies by type, then by rank, then in the
 * rank's order. */
#pragma once

#include "io/encoding.h"
#include "io/snapshot.h"

typedef struct {
    const char *path;
    Format format;
    const Bodies *bodies;
    const SnapshotHeader *header;
    const Parameters *parameters;
    double velocity_scale; /* 1 in every format but HDF5 */
    size_t real_size;      /* as output.precision asks */

    /* Numbers of bodies: of each type in all, and on the ranks below this one; and of all types. */
    uint64_t totals[TYPE_COUNT], before[TYPE_COUNT], total;
    bool labelled; /* whether any body has a galaxy */
    bool durable;  /* as in StagedFile */
} Output;

uint64_t hdf5_size(const Output *output);

/* All are collective. */
bool hdf5_write(const Output *output, Error *error);
bool gadget_write(const Output *output, Error *error);
bool tipsy_write(const Output *output, Error *error);
bool text_write(const Output *output, Error *error);

/* Goes through this rank's bodies of one type, a piece at a time. */
typedef struct {
    Picked picked;
    uint64_t first_of_type, first_of_file; /* the place of the piece */
    void *buffer;                          /* for the writer to encode it in */

    const Bodies *bodies;
    int type;
    size_t next, limit;
    uint32_t *index;
} Pieces;

Pieces pieces_begin(const Output *output, int type, size_t bytes_per_body);

/* False, with an empty piece, once there are no more. */
bool pieces_next(Pieces *pieces);
void pieces_end(Pieces *pieces);

/* Fills the piece's buffer with native numbers, body by body. Positions within the box stay within it. */
void pieces_encode(const Pieces *pieces, const Output *output, double *const *columns, size_t width,
                   Error *error);

/* Fails, for numbers that encode_reals could not fit into single precision. */
bool writer_refuse_overflow(const Output *output, Error *error);
