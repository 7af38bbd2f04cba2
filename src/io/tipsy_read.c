#include <inttypes.h>
#include <stdlib.h>

#include "core/memory.h"
#include "core/paths.h"
#include "io/encoding.h"
#include "io/lines.h"
#include "io/tipsy.h"
#include "io/type_counts.h"

typedef struct {
    const Source *source;
    const Contents *contents;
    bool swapped;
    size_t header_size, position_size, velocity_size;

    Source ids;
    Lines id_lines;       /* if they are text */
    Encoding id_encoding; /* if they are binary */
} Tipsy;

static uint64_t header_count(const Source *source, size_t offset, bool swapped)
{
    return decode_integer(source->head + offset, sizeof(uint32_t), swapped);
}

static bool is_swapped(const Source *source) { return header_count(source, TIPSY_DIMENSIONS, false) != 3; }

static bool recognises(const Source *source)
{
    return header_count(source, TIPSY_DIMENSIONS, is_swapped(source)) == 3;
}

static size_t record_size(const Tipsy *tipsy, int type)
{
    return tipsy_record_size(tipsy_family(type)) +
           3 * (tipsy->position_size + tipsy->velocity_size - 2 * sizeof(float));
}

/* Where the records of a type start; for TYPE_COUNT, the end of the file. */
static uint64_t type_offset(const Tipsy *tipsy, int type)
{
    uint64_t offset = tipsy->header_size;
    for (int lower = 0; lower < type; lower++)
        offset += tipsy->contents->counts[lower] * record_size(tipsy, lower);
    return offset;
}

/* Only the file's size tells whether the header is padded, and whether positions, or velocities too, are
 * double. */
static bool fit_sizes(Tipsy *tipsy, Error *error)
{
    for (int doubles = 2; doubles >= 0; doubles--)
        for (size_t header = TIPSY_SHORT_HEADER; header <= TIPSY_HEADER; header += 4) {
            tipsy->header_size = header;
            tipsy->position_size = doubles >= 1 ? sizeof(double) : sizeof(float);
            tipsy->velocity_size = doubles == 2 ? sizeof(double) : sizeof(float);
            const bool may_be_short =
                !tipsy->swapped; /* else it is a standard file that lost its last number */
            if (type_offset(tipsy, TYPE_COUNT) == tipsy->source->size &&
                (header == TIPSY_HEADER || may_be_short))
                return true;
        }
    const uint64_t expected = type_offset(tipsy, TYPE_COUNT);
    return source_reaches(tipsy->source, (double)expected, error) &&
           error_input(error,
                       "%s has %" PRIu64 " bytes, but the bodies in its TIPSY header take %" PRIu64
                       "; copy or write it again",
                       tipsy->source->path, tipsy->source->size, expected);
}

static bool refuse_ids(const Tipsy *tipsy, Error *error)
{
    return error_input(error,
                       "%s does not hold a count and then an ID for each of the %" PRIu64
                       " bodies of %s; correct or remove it",
                       tipsy->ids.path, counts_total(tipsy->contents->counts), tipsy->source->path);
}

static bool open_ids(Tipsy *tipsy, const char *path, Error *error)
{
    const Source *ids = &tipsy->ids;
    const uint64_t total = counts_total(tipsy->contents->counts);
    if (!source_open(&tipsy->ids, path, error))
        return false;
    /* pynbody writes native IDs beside standard bodies. */
    const bool swapped = header_count(ids, 0, tipsy->swapped) == total ? tipsy->swapped : !tipsy->swapped;
    for (size_t size = 4; size <= 8; size += 4)
        if (header_count(ids, 0, swapped) == total && ids->size == sizeof(uint32_t) + total * size) {
            tipsy->id_encoding = (Encoding){size, size, swapped};
            return true;
        }
    lines_open(&tipsy->id_lines, ids);
    Text line;
    uint64_t stated;
    return (lines_next_row(&tipsy->id_lines, &line, error) && text_to_count(text_trim(line), '.', &stated) &&
            stated == total) ||
           refuse_ids(tipsy, error);
}

static bool open_tipsy(void *state, const Source *source, const InputSettings *input, Contents *contents,
                       Error *error)
{
    (void)input;
    Tipsy *tipsy = state;
    *tipsy = (Tipsy){.source = source, .contents = contents, .swapped = is_swapped(source)};
    contents->format = tipsy->swapped == BIG_ENDIAN_IS_SWAPPED ? "TIPSY, standard" : "TIPSY, native";
    contents->header.time = decode_real(source->head, sizeof(double), tipsy->swapped);
    static const int types[FAMILY_COUNT] = {0, 1, 4};
    for (size_t family = 0; family < FAMILY_COUNT; family++)
        contents->counts[types[family]] = header_count(source, TIPSY_FAMILIES + 4 * family, tipsy->swapped);
    if (!fit_sizes(tipsy, error))
        return false;
    if (header_count(source, TIPSY_BODIES, tipsy->swapped) != counts_total(contents->counts))
        return error_input(
            error,
            "%s: the total in its TIPSY header is not the sum of gas, dark matter and stars; write it again",
            source->path);
    char *ids = memory_printf("%s.iord", source->path);
    contents->has_ids = path_is_file(ids);
    const bool opened = tipsy_parameters_read(source->path, contents, error) &&
                        (!contents->has_ids || open_ids(tipsy, ids, error));
    free(ids);
    return opened;
}

static void survey(void *state, Contents *contents, Error *error)
{
    Tipsy *tipsy = state;
    if (tipsy->id_lines.source &&
        lines_count_rows(&tipsy->id_lines, NULL, NULL, error) != counts_total(contents->counts))
        refuse_ids(tipsy, error);
}

static bool read_text_ids(Tipsy *tipsy, const Batch *batch, Error *error)
{
    if (!lines_go_to_row(&tipsy->id_lines, batch->first_of_file, error))
        return false;
    for (size_t i = 0; i < batch->count; i++) {
        Text row;
        if (!lines_next_row(&tipsy->id_lines, &row, error) ||
            !text_to_count(text_trim(row), '.', &batch->id[i]))
            return error_input(
                error, "%s:%" PRIu64 ": an ID must be a whole number from 0; correct or remove the file",
                tipsy->ids.path, tipsy->id_lines.next.lines);
    }
    return true;
}

static bool read_binary_ids(const Tipsy *tipsy, const Batch *batch, Error *error)
{
    const size_t size = tipsy->id_encoding.size;
    if (!source_read(&tipsy->ids, sizeof(uint32_t) + batch->first_of_file * size, batch->count * size,
                     batch->scratch, error))
        return false;
    decode_integers(batch->scratch, tipsy->id_encoding, batch->count, batch->id);
    return true;
}

static bool read_tipsy(void *state, const Batch *batch, Error *error)
{
    Tipsy *tipsy = state;
    const size_t stride = record_size(tipsy, batch->type);
    if (!source_read(tipsy->source, type_offset(tipsy, batch->type) + batch->first_of_type * stride,
                     batch->count * stride, batch->scratch, error))
        return false;
    const char *mass = batch->scratch, *position = mass + sizeof(float),
               *velocity = position + 3 * tipsy->position_size;
    decode_reals(mass, (Encoding){sizeof(float), stride, tipsy->swapped}, batch->count, batch->mass);
    decode_vectors(position, (Encoding){tipsy->position_size, stride, tipsy->swapped}, batch->count,
                   batch->position);
    decode_vectors(velocity, (Encoding){tipsy->velocity_size, stride, tipsy->swapped}, batch->count,
                   batch->velocity);
    if (!tipsy->contents->has_ids)
        return true;
    return tipsy->id_lines.source ? read_text_ids(tipsy, batch, error) : read_binary_ids(tipsy, batch, error);
}

static void close_tipsy(void *state)
{
    Tipsy *tipsy = state;
    lines_close(&tipsy->id_lines);
    source_close(&tipsy->ids);
}

const Reader tipsy_reader = {sizeof(Tipsy), recognises,  open_tipsy,
                             read_tipsy,    close_tipsy, .survey = survey};
