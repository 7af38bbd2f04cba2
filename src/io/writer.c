#include "io/writer.h"

#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "mpi/transfer.h"

Pieces pieces_begin(const Output *output, int type, size_t bytes_per_body)
{
    const Bodies *bodies = output->bodies;
    const size_t wanted = bodies->count < PIECE_BODIES ? bodies->count : PIECE_BODIES;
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
    const Bodies *bodies = pieces->bodies;
    size_t count = 0, i = pieces->next;
    for (; i < bodies->count && count < pieces->limit; i++) {
        pieces->index[count] = (uint32_t)i;
        count += bodies->type[i] == pieces->type;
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
