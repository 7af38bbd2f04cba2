#include "io/input_file.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"

/* The least particular test comes last. */
static const Reader *const readers[] = {&gadget_reader, &tipsy_reader, &hdf5_reader, &text_reader, NULL};

bool header_looks_comoving(const SnapshotHeader *header)
{
    return fabs(header->time * (1 + header->redshift) - 1) < 1e-3 &&
           (header->redshift != 0 || (header->omega_matter > 0 && header->box_size > 0));
}

bool reader_refuse_type(const char *path, int type, Error *error)
{
    return error_input(error, "%s has bodies of type %d; give them one of the types 0 to %d, or remove them",
                       path, type, TYPE_COUNT - 1);
}

static bool check_header(const char *path, Contents *contents, Error *error)
{
    SnapshotHeader *header = &contents->header;
    /* Makers of isolated galaxies leave anything in these. */
    if (!header->comoving && header->redshift == 0)
        header->omega_matter = header->omega_lambda = header->hubble = 0;
    if (!isfinite(header->time + header->redshift + header->box_size + header->omega_matter +
                  header->omega_lambda + header->hubble) ||
        header->box_size < 0 || header->hubble < 0 || header->hubble > 2 ||
        (header->comoving && header->time <= 0))
        return error_input(
            error,
            "%s has an impossible header (time %g, redshift %g, box %g, omegas %g and %g, h %g); correct it",
            path, header->time, header->redshift, header->box_size, header->omega_matter,
            header->omega_lambda, header->hubble);
    return true;
}

bool input_file_open(InputFile *file, const char *path, const InputSettings *input, Error *error)
{
    *file = (InputFile){.contents.scale = {1, 1, 1}};
    if (!source_open(&file->source, path, error))
        return false;
    const Reader *const *reader = readers;
    while (*reader && !(*reader)->recognises(&file->source))
        reader++;
    if (!*reader)
        return error_input(
            error,
            "%s is not GADGET, SWIFT, TIPSY or UTF-8 text; unpack it if it is compressed, or save it "
            "as UTF-8 CSV if it is a table",
            path);
    file->reader = *reader;
    file->state = memory_zeroed(1, file->reader->state_size);
    return file->reader->open(file->state, &file->source, input, &file->contents, error) &&
           check_header(path, &file->contents, error);
}

void input_file_close(InputFile *file)
{
    if (file->reader && file->reader->close)
        file->reader->close(file->state);
    free(file->state);
    source_close(&file->source);
    *file = (InputFile){0};
}

static void multiply(double *values, size_t count, double factor)
{
    if (factor != 1)
        for (size_t i = 0; i < count; i++)
            values[i] *= factor;
}

/* The first that is NaN, infinite or below `least` (0 or -INFINITY), or `count`. */
static size_t first_invalid(const double *values, size_t count, double least)
{
    /* Most batches need only a first pass without branches: a sum is finite only if all its terms are. */
    typedef double Pair __attribute__((vector_size(16), aligned(8), may_alias));
    typedef int64_t PairBits __attribute__((vector_size(16)));
    Pair sums[2] = {0};
    PairBits signs = {0};
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        const Pair *pairs = (const Pair *)(values + i);
        sums[0] += pairs[0] + pairs[1];
        sums[1] += pairs[2] + pairs[3];
        if (least == 0)
            signs |= (PairBits)pairs[0] | (PairBits)pairs[1] | (PairBits)pairs[2] | (PairBits)pairs[3];
    }
    if (!isfinite(sums[0][0] + sums[0][1] + sums[1][0] + sums[1][1]) || (signs[0] | signs[1]) < 0)
        i = 0;
    while (i < count && isfinite(values[i]) && values[i] >= least)
        i++;
    return i;
}

static bool check_column(InputFile *file, const Batch *batch, const char *name, const double *values,
                         double least, Error *error)
{
    const size_t i = first_invalid(values, batch->count, least);
    if (i == batch->count)
        return true;
    const uint64_t body = batch->first_of_file + i;
    char *place = memory_printf("%s", file->source.path);
    if (file->reader->line_of)
        string_append(&place, ":%" PRIu64, file->reader->line_of(file->state, body));
    error_input(error, "%s: body %" PRIu64 " (type %d, ID %" PRIu64 ") has %s %s of %g; correct or remove it",
                place, body + 1, batch->types[i], batch->id[i], isfinite(values[i]) ? "a negative" : "a",
                name, isnan(values[i]) ? NAN : values[i]);
    free(place);
    return false;
}

static bool read_batch(InputFile *file, const Batch *batch, Error *error)
{
    const Contents *contents = &file->contents;
    memset(batch->types, batch->type, batch->count);
    const double common_mass = contents->common_mass[batch->type];
    for (size_t i = 0; common_mass != 0 && i < batch->count; i++)
        batch->mass[i] = common_mass;
    if (!file->reader->read(file->state, batch, error))
        return false;
    for (int k = 0; k < 3; k++) {
        multiply(batch->position[k], batch->count, contents->scale.length);
        multiply(batch->velocity[k], batch->count, contents->scale.velocity);
        if (!check_column(file, batch, "position", batch->position[k], -INFINITY, error) ||
            !check_column(file, batch, "velocity", batch->velocity[k], -INFINITY, error))
            return false;
    }
    multiply(batch->mass, batch->count, contents->scale.mass);
    return check_column(file, batch, "mass", batch->mass, 0, error);
}

static void count_up(uint64_t *ids, size_t count, uint64_t first)
{
    for (size_t i = 0; i < count; i++)
        ids[i] = first + i;
}

static void aim_batch(Batch *batch, Bodies *bodies, size_t at)
{
    for (int k = 0; k < 3; k++) {
        batch->position[k] = bodies->position[k] + at;
        batch->velocity[k] = bodies->velocity[k] + at;
    }
    batch->mass = bodies->mass + at;
    batch->id = bodies->id + at;
    batch->types = bodies->type + at;
    batch->galaxy = bodies->galaxy + at;
}

bool input_file_read(InputFile *file, Span wanted, Bodies *bodies, size_t at, uint64_t first_id, Error *error)
{
    Batch batch = {.scratch = memory_allocate(BATCH_BODIES, BATCH_BYTES_PER_BODY)};
    Span of_type = {0};
    bool read = true;
    for (batch.type = 0; batch.type < TYPE_COUNT; batch.type++) {
        of_type = (Span){of_type.end, of_type.end + file->contents.counts[batch.type]};
        for (Span left = span_within(wanted, of_type); read && left.first < left.end;
             left.first += batch.count) {
            batch.first_of_type = left.first;
            batch.first_of_file = of_type.first + left.first;
            batch.count = span_length(left) < BATCH_BODIES ? span_length(left) : BATCH_BODIES;
            const size_t done = batch.first_of_file - wanted.first;
            aim_batch(&batch, bodies, at + done);
            if (!file->contents.has_ids)
                count_up(batch.id, batch.count, first_id + done);
            read = read_batch(file, &batch, error);
        }
    }
    free(batch.scratch);
    return read;
}
