#include "io/notes.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define FIELD(name) offsetof(Notes, name)

static const struct {
    const char *name;
    size_t offset; /* of a double */
} fields[] = {
    {"time", FIELD(header.time)},
    {"unit_length_cm", FIELD(header.units.length)},
    {"unit_mass_g", FIELD(header.units.mass)},
    {"unit_velocity_cm_s", FIELD(header.units.velocity)},
    {"G", FIELD(header.units.constant)},
    {"box_size", FIELD(header.box_size)},
    {"comoving", FIELD(comoving)},
    {"redshift", FIELD(header.redshift)},
    {"omega_matter", FIELD(header.omega_matter)},
    {"omega_lambda", FIELD(header.omega_lambda)},
    {"hubble", FIELD(header.hubble)},
    {"bodies_of_type_0", FIELD(counts[0])},
    {"bodies_of_type_1", FIELD(counts[1])},
    {"bodies_of_type_2", FIELD(counts[2])},
    {"bodies_of_type_3", FIELD(counts[3])},
    {"bodies_of_type_4", FIELD(counts[4])},
    {"bodies_of_type_5", FIELD(counts[5])},
};

enum { FIELD_COUNT = sizeof fields / sizeof *fields };

static double *field_of(Notes *notes, size_t f) { return (double *)((char *)notes + fields[f].offset); }

char *notes_text(const SnapshotHeader *header, const uint64_t counts[TYPE_COUNT])
{
    Notes notes = {.header = *header, .comoving = header->comoving};
    for (int type = 0; type < TYPE_COUNT; type++)
        notes.counts[type] = (double)counts[type];
    char *text = NULL;
    for (size_t f = 0; f < FIELD_COUNT; f++)
        if (f == 0 || *field_of(&notes, f) != 0)
            string_append(&text, "# orbis %s = %s\n", fields[f].name, digits_of(*field_of(&notes, f)).text);
    return text;
}

static bool is_padding(char c) { return is_blank(c) || c == '"' || c == ',' || c == ';'; }

/* A spreadsheet may have quoted the line, split it at its spaces, or padded it with separators. */
static Text strip_cells(Text text)
{
    while (text.length && is_padding(text.start[0]))
        text = (Text){text.start + 1, text.length - 1};
    while (text.length && is_padding(text.start[text.length - 1]))
        text.length--;
    return text;
}

static bool skip_word(Text *text, const char *word)
{
    *text = strip_cells(*text);
    return text_skip(text, word);
}

static bool skip_note_mark(Text *line) { return skip_word(line, "#") && skip_word(line, "orbis"); }

bool is_closing_note(Text line) { return skip_note_mark(&line) && text_is(strip_cells(line), "end"); }

bool notes_take(Notes *notes, Text line, const char *path, uint64_t line_number, Error *error)
{
    Text rest = line;
    if (!skip_note_mark(&rest))
        return true;
    const Text name = strip_cells(text_take(&rest, '='));
    for (size_t f = 0; f < FIELD_COUNT; f++) {
        if (!text_is(name, fields[f].name))
            continue;
        notes->present = true;
        double *value = field_of(notes, f);
        if (!text_to_number(strip_cells(rest), '.', value) || !isfinite(*value))
            return error_input(error, "%s:%" PRIu64 ": '%.*s' does not end with a number; correct the line",
                               path, line_number, TEXT_SHOWN(line));
    }
    return true;
}

SnapshotHeader notes_header(const Notes *notes)
{
    SnapshotHeader header = notes->header;
    header.units = units_complete(header.units);
    header.comoving = notes->comoving != 0;
    return header;
}
