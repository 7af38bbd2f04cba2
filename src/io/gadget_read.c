/* GADGET's formats 1 and 2: the Fortran records HEAD, POS, VEL, ID and MASS, then others that we skip. */
#include <inttypes.h>
#include <string.h>

#include "io/encoding.h"
#include "io/gadget_header.h"
#include "io/reader.h"
#include "io/type_counts.h"

typedef enum { BLOCK_POSITION, BLOCK_VELOCITY, BLOCK_ID, BLOCK_MASS, BLOCK_COUNT } BlockName;
static const char *const tags[BLOCK_COUNT] = {"POS ", "VEL ", "ID  ", "MASS"};
static const size_t widths[BLOCK_COUNT] = {3, 3, 1, 1};

typedef struct {
    uint64_t offset; /* of its numbers; 0 until it is found */
    Encoding encoding;
} Block;

typedef struct {
    bool swapped, tagged;
    const char *header;
    size_t header_size;
} Framing;

typedef struct {
    const Source *source;
    const Contents *contents;
    Framing framing;
    Block blocks[BLOCK_COUNT];
} Gadget;

/* GADGET-4's own header has 24 bytes for each type that it was built with, and 48 more. */
static size_t wide_header_types(size_t size)
{
    return size >= 72 && size <= 240 && size % 24 == 0 ? size / 24 - 2 : 0;
}

static bool find_framing(const Source *source, Framing *framing)
{
    const bool tagged = !memcmp(source->head + RECORD_MARKER, "HEAD", 4);
    const char *record = source->head + (tagged ? TAG_RECORD : 0);
    for (int swapped = 0; swapped < 2; swapped++) {
        const size_t size = decode_integer(record, RECORD_MARKER, swapped);
        *framing = (Framing){swapped, tagged, record + RECORD_MARKER, size};
        if ((size == GADGET_HEADER_SIZE || wide_header_types(size)) &&
            (!memcmp(record, framing->header + size, RECORD_MARKER) ||
             (size == GADGET_HEADER_SIZE && source->size < size)))
            return true;
    }
    return false;
}

static bool recognises(const Source *source) { return find_framing(source, &(Framing){0}); }

static double header_real(const Framing *framing, size_t offset)
{
    return decode_real(framing->header + offset, sizeof(double), framing->swapped);
}

static uint64_t header_integer(const Framing *framing, size_t offset, size_t size)
{
    return decode_integer(framing->header + offset, size, framing->swapped);
}

static void take_classic_header(const Framing *framing, Contents *contents)
{
    for (size_t type = 0; type < TYPE_COUNT; type++) {
        contents->counts[type] = header_integer(framing, GADGET_COUNTS + 4 * type, 4);
        contents->totals[type] = header_integer(framing, GADGET_TOTALS + 4 * type, 4);
        contents->common_mass[type] = header_real(framing, GADGET_MASSES + 8 * type);
    }
    contents->files = header_integer(framing, GADGET_FILES, 4);
    contents->header = (SnapshotHeader){.time = header_real(framing, GADGET_TIME),
                                        .redshift = header_real(framing, GADGET_REDSHIFT),
                                        .box_size = header_real(framing, GADGET_BOX_SIZE),
                                        .omega_matter = header_real(framing, GADGET_OMEGA_MATTER),
                                        .omega_lambda = header_real(framing, GADGET_OMEGA_LAMBDA),
                                        .hubble = header_hubble(header_real(framing, GADGET_HUBBLE))};
    if (!memcmp(framing->header + GADGET_UNITS, GADGET_UNITS_TAG, 8))
        contents->header.units = units_complete(
            (Units){header_real(framing, GADGET_UNITS + 8), header_real(framing, GADGET_UNITS + 16),
                    header_real(framing, GADGET_UNITS + 24), header_real(framing, GADGET_UNITS + 32)});
}

/* uint64 counts[types], totals[types]; double masses[types], time, redshift, box; uint32 files. */
static bool take_wide_header(const Gadget *gadget, Contents *contents, Error *error)
{
    const Framing *framing = &gadget->framing;
    const size_t types = wide_header_types(framing->header_size), rest = 24 * types;
    for (size_t type = 0; type < types; type++) {
        const uint64_t count = header_integer(framing, 8 * type, 8);
        if (type >= TYPE_COUNT && count)
            return reader_refuse_type(gadget->source->path, (int)type, error);
        if (type >= TYPE_COUNT)
            continue;
        contents->counts[type] = count;
        contents->totals[type] = header_integer(framing, 8 * (types + type), 8);
        contents->common_mass[type] = header_real(framing, 8 * (2 * types + type));
    }
    contents->header = (SnapshotHeader){.time = header_real(framing, rest),
                                        .redshift = header_real(framing, rest + 8),
                                        .box_size = header_real(framing, rest + 16)};
    contents->files = header_integer(framing, rest + 24, 4);
    return true;
}

/* How many bodies of the types below `end` have an entry in a block. */
static uint64_t entries_below(const Contents *contents, BlockName name, int end)
{
    uint64_t entries = 0;
    for (int type = 0; type < end; type++)
        entries += name != BLOCK_MASS || contents->common_mass[type] == 0 ? contents->counts[type] : 0;
    return entries;
}

static bool read_marker(const Gadget *gadget, uint64_t offset, uint32_t *marker, Error *error)
{
    if (!source_read(gadget->source, offset, RECORD_MARKER, marker, error))
        return false;
    *marker = (uint32_t)decode_integer(marker, RECORD_MARKER, gadget->framing.swapped);
    return true;
}

/* The record's size tells the size of its numbers. Above 4 GiB its markers hold only the low word. */
static bool take_block(Gadget *gadget, BlockName name, uint64_t *offset, Error *error)
{
    const uint64_t entries = entries_below(gadget->contents, name, TYPE_COUNT);
    uint32_t opening, closing;
    if (!read_marker(gadget, *offset, &opening, error))
        return false;
    for (size_t size = 4; size <= 8; size += 4) {
        const uint64_t start = *offset + RECORD_MARKER, bytes = entries * widths[name] * size;
        if (opening != (uint32_t)bytes)
            continue;
        if (!read_marker(gadget, start + bytes, &closing, error))
            return false;
        if (closing != opening)
            continue;
        gadget->blocks[name] = (Block){start, {size, size * widths[name], gadget->framing.swapped}};
        *offset = start + bytes + RECORD_MARKER;
        return true;
    }
    return error_input(error,
                       "%s is damaged: the block '%s' at byte %" PRIu64 " does not hold the %" PRIu64
                       " bodies that the header gives; copy or write it again",
                       gadget->source->path, tags[name], *offset, entries);
}

/* Goes to the end of the file if what follows is no record. */
static bool skip_record(const Gadget *gadget, uint64_t *offset, Error *error)
{
    uint32_t opening, closing;
    if (!read_marker(gadget, *offset, &opening, error) ||
        !read_marker(gadget, *offset + RECORD_MARKER + opening, &closing, error))
        return false;
    const bool is_record = closing == opening && (opening || gadget->framing.tagged);
    *offset = is_record ? *offset + opening + 2ULL * RECORD_MARKER : gadget->source->size;
    return true;
}

/* The first block that is needed and not yet found, among those with this tag if there is one. */
static BlockName block_wanted(const Gadget *gadget, const char *tag)
{
    BlockName name = 0;
    while (name < BLOCK_COUNT && (gadget->blocks[name].offset || (tag && memcmp(tag, tags[name], 4) != 0) ||
                                  !entries_below(gadget->contents, name, TYPE_COUNT)))
        name++;
    return name;
}

static bool find_blocks(Gadget *gadget, Error *error)
{
    const Source *source = gadget->source;
    const Framing *framing = &gadget->framing;
    uint64_t offset = (uint64_t)(framing->header - source->head) + framing->header_size + RECORD_MARKER;
    while (offset < source->size) {
        char tag[4];
        if (framing->tagged && !source_read(source, offset + RECORD_MARKER, sizeof tag, tag, error))
            return false;
        offset += framing->tagged ? TAG_RECORD : 0;
        const BlockName name = block_wanted(gadget, framing->tagged ? tag : NULL);
        if (!(name < BLOCK_COUNT ? take_block(gadget, name, &offset, error)
                                 : skip_record(gadget, &offset, error)))
            return false;
    }
    const BlockName missing = block_wanted(gadget, NULL);
    return missing == BLOCK_COUNT ||
           error_input(error, "%s is truncated or incomplete: it has no block '%s'; copy or write it again",
                       source->path, tags[missing]);
}

static bool open_gadget(void *state, const Source *source, const InputSettings *input, Contents *contents,
                        Error *error)
{
    (void)input;
    Gadget *gadget = state;
    *gadget = (Gadget){.source = source, .contents = contents};
    find_framing(source, &gadget->framing);
    if (gadget->framing.header_size == GADGET_HEADER_SIZE)
        take_classic_header(&gadget->framing, contents);
    else if (!take_wide_header(gadget, contents, error))
        return false;
    if (contents->files <= 1) /* GADGET ignores the totals of a lone file, so its makers do too */
        memset(contents->totals, 0, sizeof contents->totals);
    contents->format = gadget->framing.tagged ? "GADGET format 2" : "GADGET format 1";
    contents->header.comoving = header_looks_comoving(&contents->header);
    contents->has_ids = true;
    enum { LEAST_BYTES_PER_BODY = 28 };
    const double least =
        (double)gadget->framing.header_size + (double)counts_total(contents->counts) * LEAST_BYTES_PER_BODY;
    return source_reaches(source, least, error) && find_blocks(gadget, error);
}

static bool read_gadget(void *state, const Batch *batch, Error *error)
{
    const Gadget *gadget = state;
    const BlockName end = gadget->contents->common_mass[batch->type] == 0 ? BLOCK_COUNT : BLOCK_MASS;
    for (BlockName name = 0; name < end; name++) {
        const Encoding encoding = gadget->blocks[name].encoding;
        const uint64_t first = entries_below(gadget->contents, name, batch->type) + batch->first_of_type;
        if (!source_read(gadget->source, gadget->blocks[name].offset + first * encoding.stride,
                         batch->count * encoding.stride, batch->scratch, error))
            return false;
        if (name == BLOCK_ID)
            decode_integers(batch->scratch, encoding, batch->count, batch->id);
        else if (name == BLOCK_MASS)
            decode_reals(batch->scratch, encoding, batch->count, batch->mass);
        else
            decode_vectors(batch->scratch, encoding, batch->count,
                           name == BLOCK_POSITION ? batch->position : batch->velocity);
    }
    return true;
}

const Reader gadget_reader = {
    .state_size = sizeof(Gadget), .recognises = recognises, .open = open_gadget, .read = read_gadget};
