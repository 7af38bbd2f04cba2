/* Standard (big-endian) TIPSY, with its .iord and .param files. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "io/staged_file.h"
#include "io/tipsy.h"
#include "io/writer.h"
#include "mpi/comm.h"

typedef struct {
    StagedFile bodies, ids;
    size_t id_line; /* all are as long as the longest, so that each rank knows where its own go */
} Files;

static size_t longest_id_line(const Output *output)
{
    uint64_t largest = output->total;
    for (size_t i = 0; i < output->bodies->count; i++)
        largest = output->bodies->id[i] > largest ? output->bodies->id[i] : largest;
    double length = snprintf(NULL, 0, "%" PRIu64 "\n", largest);
    comm_max(&length, 1);
    return (size_t)length;
}

static void print_id(uint64_t id, char *line, size_t length)
{
    char *at = line + length - 1;
    *at = '\n';
    for (; id >= 100; id /= 100) { /* half as long a chain of divisions */
        const unsigned pair = (unsigned)(id % 100);
        *--at = (char)('0' + pair % 10);
        *--at = (char)('0' + pair / 10);
    }
    do
        *--at = (char)('0' + id % 10);
    while (id /= 10);
    while (at > line)
        *--at = ' ';
}

static void write_headers(Files *files, const Output *output, Error *error)
{
    uint64_t families[FAMILY_COUNT] = {0};
    for (int type = 0; type < TYPE_COUNT; type++)
        families[tipsy_family(type)] += output->totals[type];
    char header[TIPSY_HEADER] = {0}, count[32];
    encode_real(output->header->time, sizeof(double), BIG_ENDIAN_IS_SWAPPED, header);
    encode_integer(output->total, 4, BIG_ENDIAN_IS_SWAPPED, header + TIPSY_BODIES);
    encode_integer(3, 4, BIG_ENDIAN_IS_SWAPPED, header + TIPSY_DIMENSIONS);
    for (size_t family = 0; family < FAMILY_COUNT; family++)
        encode_integer(families[family], 4, BIG_ENDIAN_IS_SWAPPED, header + TIPSY_FAMILIES + 4 * family);
    staged_write(&files->bodies, 0, header, sizeof header, error);
    snprintf(count, sizeof count, "%-*" PRIu64 "\n", (int)files->id_line - 1, output->total);
    staged_write(&files->ids, 0, count, files->id_line, error);
}

/* Each record has the softening, where one is known, just before its last number; gas has metals between. */
static void encode_records(const Output *output, const Pieces *pieces, Error *error)
{
    const Bodies *bodies = output->bodies;
    const Family family = tipsy_family(pieces->type);
    const Encoding encoding = {sizeof(float), tipsy_record_size(family), BIG_ENDIAN_IS_SWAPPED};
    const Scale scale = tipsy_scale(output->header);
    char *records = memset(pieces->buffer, 0, pieces->picked.count * encoding.stride);
    if (!encode_reals(&bodies->mass, 1, pieces->picked, scale.mass, encoding, records) ||
        !encode_reals(bodies->position, 3, pieces->picked, scale.length, encoding, records + sizeof(float)) ||
        !encode_reals(bodies->velocity, 3, pieces->picked, scale.velocity, encoding,
                      records + 4 * sizeof(float)))
        writer_refuse_overflow(output, error);
    const double softening = list_for_type(output->parameters->softening, pieces->type);
    char *place = records + encoding.stride - (family == FAMILY_GAS ? 3 : 2) * sizeof(float);
    for (size_t i = 0; i < pieces->picked.count; i++)
        encode_real(softening, sizeof(float), encoding.swapped, place + i * encoding.stride);
}

static void write_type(Files *files, const Output *output, int type, uint64_t offset, Error *error)
{
    const size_t record = tipsy_record_size(tipsy_family(type));
    Pieces pieces = pieces_begin(output, type, record);
    while (pieces_next(&pieces)) {
        const Picked picked = pieces.picked;
        encode_records(output, &pieces, error);
        staged_write(&files->bodies, offset + pieces.first_of_type * record, pieces.buffer,
                     picked.count * record, error);
        for (size_t i = 0; i < picked.count; i++)
            print_id(output->bodies->id[picked.index[i]], (char *)pieces.buffer + i * files->id_line,
                     files->id_line);
        staged_write(&files->ids, (1 + pieces.first_of_file) * files->id_line, pieces.buffer,
                     picked.count * files->id_line, error);
    }
    pieces_end(&pieces);
}

static void write_parameters(const Output *output, Error *error)
{
    char *path = memory_printf("%s.param", output->path),
         *text = tipsy_parameters_text(output->header, output->totals);
    StagedFile file;
    if (comm_agree(error) && staged_begin(&file, path, strlen(text), error)) {
        if (comm_rank() == 0)
            staged_write(&file, 0, text, strlen(text), error);
        staged_finish(&file, error);
    }
    free(text);
    free(path);
}

bool tipsy_write(const Output *output, Error *error)
{
    if (output->total > INT32_MAX)
        return error_input(error, "cannot write %s: TIPSY counts up to %d bodies; write HDF5", output->path,
                           INT32_MAX);
    uint64_t offsets[TYPE_COUNT + 1] = {TIPSY_HEADER};
    for (int type = 0; type < TYPE_COUNT; type++)
        offsets[type + 1] = offsets[type] + output->totals[type] * tipsy_record_size(tipsy_family(type));
    Files files = {.id_line = longest_id_line(output)};
    if (!staged_begin(&files.bodies, output->path, offsets[TYPE_COUNT], error))
        return false;
    char *ids = memory_printf("%s.iord", output->path);
    if (staged_begin(&files.ids, ids, (1 + output->total) * files.id_line, error)) {
        if (comm_rank() == 0)
            write_headers(&files, output, error);
        for (int type = 0; type < TYPE_COUNT; type++)
            write_type(&files, output, type, offsets[type], error);
        write_parameters(output, error);
        staged_finish(&files.ids, error);
    }
    free(ids);
    return staged_finish(&files.bodies, error);
}
