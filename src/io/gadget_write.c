/* GADGET's format 2 with the classic header, in this machine's byte order. */
#include <inttypes.h>
#include <string.h>

#include "io/gadget_header.h"
#include "io/staged_file.h"
#include "io/writer.h"
#include "mpi/comm.h"

typedef struct {
    const char *tag;
    double *const *columns; /* NULL for the IDs, and for a block that stays zero */
    size_t width, size;
    uint64_t bytes, start; /* of its numbers */
} Block;

enum { BLOCK_HEADER, BLOCK_POSITION, BLOCK_VELOCITY, BLOCK_ID, BLOCK_MASS, BLOCK_ENERGY, BLOCK_COUNT };

/* GADGET reads 8-byte IDs only if it was built to, so they are written only if one needs it. */
static size_t id_size(const Bodies *bodies)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < bodies->count; i++)
        bits |= bodies->id[i];
    return comm_total(bits > UINT32_MAX) ? sizeof(uint64_t) : sizeof(uint32_t);
}

/* Returns the size of the file. GADGET expects a thermal energy for gas. */
static uint64_t lay_out(const Output *output, Block *blocks)
{
    const Bodies *bodies = output->bodies;
    const size_t real = output->real_size;
    blocks[BLOCK_HEADER] = (Block){"HEAD", .bytes = GADGET_HEADER_SIZE};
    blocks[BLOCK_POSITION] = (Block){"POS ", bodies->position, .width = 3, .size = real};
    blocks[BLOCK_VELOCITY] = (Block){"VEL ", bodies->velocity, .width = 3, .size = real};
    blocks[BLOCK_ID] = (Block){"ID  ", .width = 1, .size = id_size(bodies)};
    blocks[BLOCK_MASS] = (Block){"MASS", &bodies->mass, .width = 1, .size = real};
    blocks[BLOCK_ENERGY] = (Block){"U   ", .bytes = output->totals[0] * real};
    uint64_t end = 0;
    for (Block *block = blocks; block < blocks + BLOCK_COUNT; block++) {
        block->bytes += output->total * block->width * block->size;
        block->start = end + TAG_RECORD + RECORD_MARKER;
        end = block->bytes ? block->start + block->bytes + RECORD_MARKER : end;
    }
    return end;
}

static void write_frame(StagedFile *file, const Block *block, Error *error)
{
    const uint32_t size = (uint32_t)block->bytes;
    uint32_t opening[] = {8, 0, size + 2 * RECORD_MARKER, 8, size};
    memcpy(&opening[1], block->tag, 4);
    staged_write(file, block->start - sizeof opening, opening, sizeof opening, error);
    staged_write(file, block->start + size, &size, sizeof size, error);
}

static void write_header(StagedFile *file, const Output *output, const Block *block, Error *error)
{
    const SnapshotHeader *header = output->header;
    char bytes[GADGET_HEADER_SIZE] = {0};
    for (size_t type = 0; type < TYPE_COUNT; type++) {
        encode_integer(output->totals[type], 4, false, bytes + GADGET_COUNTS + 4 * type);
        encode_integer(output->totals[type], 4, false, bytes + GADGET_TOTALS + 4 * type);
    }
    encode_integer(1, 4, false, bytes + GADGET_FILES);
    encode_real(header->time, 8, false, bytes + GADGET_TIME);
    encode_real(header->redshift, 8, false, bytes + GADGET_REDSHIFT);
    encode_real(header->box_size, 8, false, bytes + GADGET_BOX_SIZE);
    encode_real(header->omega_matter, 8, false, bytes + GADGET_OMEGA_MATTER);
    encode_real(header->omega_lambda, 8, false, bytes + GADGET_OMEGA_LAMBDA);
    encode_real(header->hubble > 0 ? header->hubble : 1, 8, false, bytes + GADGET_HUBBLE);
    if (units_known(header->units)) {
        const Units units = header->units;
        memcpy(bytes + GADGET_UNITS, GADGET_UNITS_TAG, sizeof GADGET_UNITS_TAG - 1);
        memcpy(bytes + GADGET_UNITS + 8, (double[]){units.length, units.mass, units.velocity, units.constant},
               32);
    }
    staged_write(file, block->start, bytes, sizeof bytes, error);
}

static void write_piece(StagedFile *file, const Output *output, const Block *block, const Pieces *pieces,
                        Error *error)
{
    const Encoding encoding = {block->size, block->size * block->width, false};
    if (!block->columns)
        encode_integers(output->bodies->id, pieces->picked, encoding, pieces->buffer);
    else
        pieces_encode(pieces, output, block->columns, block->width, error);
    staged_write(file, block->start + pieces->first_of_file * encoding.stride, pieces->buffer,
                 pieces->picked.count * encoding.stride, error);
}

bool gadget_write(const Output *output, Error *error)
{
    Block blocks[BLOCK_COUNT];
    const uint64_t bytes = lay_out(output, blocks);
    if (blocks[BLOCK_POSITION].bytes > UINT32_MAX - 2 * RECORD_MARKER)
        return error_input(
            error, "cannot write %s: %" PRIu64 " bodies overfill the 4 GiB of a GADGET block; write HDF5",
            output->path, output->total);
    StagedFile file;
    if (!staged_begin(&file, output->path, bytes, error))
        return false;
    if (comm_rank() == 0) {
        write_header(&file, output, &blocks[BLOCK_HEADER], error);
        for (int b = 0; b < BLOCK_COUNT; b++)
            if (blocks[b].bytes)
                write_frame(&file, &blocks[b], error);
    }
    for (int type = 0; type < TYPE_COUNT; type++) {
        Pieces pieces = pieces_begin(output, type, 3 * sizeof(double));
        while (pieces_next(&pieces))
            for (int b = BLOCK_POSITION; b <= BLOCK_MASS; b++)
                write_piece(&file, output, &blocks[b], &pieces, error);
        pieces_end(&pieces);
    }
    return staged_finish(&file, error);
}
