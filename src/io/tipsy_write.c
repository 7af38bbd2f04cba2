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

enum { GROUP_DIGITS = 4, GROUPS = 10000 };

/* Each group of digits, as it stands within a number and as it stands in front. */
typedef struct {
    char within[GROUPS][GROUP_DIGITS], leading[GROUPS][GROUP_DIGITS];
} Numerals;

static Numerals *numerals_create(void)
{
    Numerals *numerals = memory_allocate(1, sizeof *numerals);
    for (int group = 0; group < GROUPS; group++)
        for (int place = GROUP_DIGITS - 1, rest = group; place >= 0; place--, rest /= 10) {
            numerals->within[group][place] = (char)('0' + rest % 10);
            numerals->leading[group][place] =
                rest || place == GROUP_DIGITS - 1 ? (char)('0' + rest % 10) : ' ';
        }
    return numerals;
}

/* From the last line to the first, since a leading group may reach into the line before. So there must be
 * room for a group before the lines. */
static void print_ids(const Numerals *numerals, const uint64_t *ids, Picked picked, size_t length,
                      char *lines)
{
    memset(lines, ' ', picked.count * length);
    for (size_t i = picked.count; i-- > 0;) {
        char *at = lines + (i + 1) * length - 1;
        *at = '\n';
        uint64_t id = ids[picked.index[i]];
        for (; id >= GROUPS; id /= GROUPS)
            memcpy(at -= GROUP_DIGITS, numerals->within[id % GROUPS], GROUP_DIGITS);
        memcpy(at - GROUP_DIGITS, numerals->leading[id], GROUP_DIGITS);
    }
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
static void blank_records(const Output *output, const Pieces *pieces)
{
    const Family family = tipsy_family(pieces->type);
    const size_t record = tipsy_record_size(family);
    char *place = (char *)memset(pieces->buffer, 0, pieces->limit * record) + record -
                  (family == FAMILY_GAS ? 3 : 2) * sizeof(float);
    const double softening = list_for_type(output->parameters->softening, pieces->type);
    for (size_t i = 0; i < pieces->limit; i++)
        encode_real(softening, sizeof(float), BIG_ENDIAN_IS_SWAPPED, place + i * record);
}

static void encode_records(const Output *output, const Pieces *pieces, size_t record, Error *error)
{
    const Bodies *bodies = output->bodies;
    const Encoding encoding = {sizeof(float), record, BIG_ENDIAN_IS_SWAPPED};
    const Scale scale = tipsy_scale(output->header);
    char *records = pieces->buffer;
    if (!encode_reals(&bodies->mass, 1, pieces->picked, scale.mass, encoding, records) ||
        !encode_reals(bodies->position, 3, pieces->picked, scale.length, encoding, records + sizeof(float)) ||
        !encode_reals(bodies->velocity, 3, pieces->picked, scale.velocity, encoding,
                      records + 4 * sizeof(float)))
        writer_refuse_overflow(output, error);
}

static void write_type(Files *files, const Output *output, int type, uint64_t offset, Error *error)
{
    const size_t record = tipsy_record_size(tipsy_family(type));
    Pieces pieces = pieces_begin(output, type, record);
    blank_records(output, &pieces);
    Numerals *numerals = numerals_create();
    char *page = memory_allocate(GROUP_DIGITS + pieces.limit * files->id_line, 1),
         *lines = page + GROUP_DIGITS;
    while (pieces_next(&pieces)) {
        const Picked picked = pieces.picked;
        encode_records(output, &pieces, record, error);
        staged_write(&files->bodies, offset + pieces.first_of_type * record, pieces.buffer,
                     picked.count * record, error);
        print_ids(numerals, output->bodies->id, picked, files->id_line, lines);
        staged_write(&files->ids, (1 + pieces.first_of_file) * files->id_line, lines,
                     picked.count * files->id_line, error);
    }
    free(page);
    free(numerals);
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
            if (output->totals[type])
                write_type(&files, output, type, offsets[type], error);
        write_parameters(output, error);
        staged_finish(&files.ids, error);
    }
    free(ids);
    return staged_finish(&files.bodies, error);
}
