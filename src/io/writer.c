#include "io/writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "mpi/comm.h"
#include "mpi/transfer.h"

/* Alone, a piece should stay in the cache. Ranks that write together want megabytes each, which is still far
 * below the 2 GiB that MPI can count. */
enum { LONE_PIECE_BODIES = 1 << 14, SHARED_PIECE_BODIES = 1 << 18 };

Pieces pieces_begin(const Output *output, int type, size_t bytes_per_body)
{
    const Bodies *bodies = output->bodies;
    const size_t most = comm_size() > 1 ? SHARED_PIECE_BODIES : LONE_PIECE_BODIES;
    const size_t wanted = bodies->count < most ? bodies->count : most;
    Pieces pieces = {
        .bodies = bodies, .type = type, .limit = transfer_chunk(wanted * bytes_per_body) / bytes_per_body};
    pieces.next = output->totals[type] ? 0 : bodies->count;
    pieces.index = memory_allocate(pieces.limit, sizeof *pieces.index);
    pieces.buffer = memory_allocate(pieces.limit, bytes_per_body);
    pieces.first_of_type = pieces.first_of_file = output->before[type];
    for (int lower = 0; lower < type; lower++)
        pieces.first_of_file += output->totals[lower];
    return pieces;
}

bool pieces_next(Pieces *pieces)
{
    pieces->first_of_type += pieces->picked.count;
    pieces->first_of_file += pieces->picked.count;
    const uint8_t *types = pieces->bodies->type, type = (uint8_t)pieces->type;
    uint32_t *index = pieces->index;
    const size_t end = pieces->bodies->count, limit = pieces->limit;
    size_t count = 0, i = pieces->next;
    while (i < end && count < limit) { /* no body of a stretch can overfill the piece */
        const size_t stretch_end = end - i < limit - count ? end : i + (limit - count);
        if (!memcmp(types + i, types + i + 1, stretch_end - i - 1) && types[i] == type)
            while (i < stretch_end)
                index[count++] = (uint32_t)i++;
        for (; i < stretch_end; i++) {
            index[count] = (uint32_t)i;
            count += types[i] == type;
        }
    }
    pieces->next = i;
    pieces->picked = (Picked){pieces->index, count};
    return count > 0;
}

/* Rounding must not put a body on an upper wall, where periodic trees such as scipy's refuse it. */
static void keep_inside(const Pieces *pieces, double side)
{
    const float last = nextafterf((float)side, 0);
    float *position = pieces->buffer;
    for (size_t i = 0; i < pieces->picked.count; i++)
        for (int k = 0; k < 3; k++, position++)
            if (*position > last && pieces->bodies->position[k][pieces->picked.index[i]] < side)
                *position = last;
}

void pieces_encode(const Pieces *pieces, const Output *output, double *const *columns, size_t width,
                   Error *error)
{
    const size_t size = output->real_size;
    const double scale = columns == output->bodies->velocity ? output->velocity_scale : 1;
    if (!encode_reals(columns, width, pieces->picked, scale, (Encoding){size, size * width, false},
                      pieces->buffer))
        writer_refuse_overflow(output, error);
    if (columns == output->bodies->position && size == sizeof(float) && output->header->box_size > 0)
        keep_inside(pieces, output->header->box_size);
}

void pieces_end(Pieces *pieces)
{
    free(pieces->index);
    free(pieces->buffer);
}

bool writer_refuse_overflow(const Output *output, Error *error)
{
    return error_input(error,
                       "cannot write %s: some numbers are too large for single precision; write HDF5 with "
                       "output.precision=double, or use larger units",
                       output->path);
}
