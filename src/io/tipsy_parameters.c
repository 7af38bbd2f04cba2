#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "core/paths.h"
#include "io/lines.h"
#include "io/notes.h"
#include "io/tipsy.h"

typedef enum {
    KEY_KPC,
    KEY_SOLAR_MASSES,
    KEY_COMOVING,
    KEY_HUBBLE,
    KEY_OMEGA,
    KEY_LAMBDA,
    KEY_PERIODIC,
    KEY_PERIOD,
    KEY_COUNT
} Key;

static const char *const keys[KEY_COUNT] = {"dKpcUnit", "dMsolUnit", "bComove",   "dHubble0",
                                            "dOmega0",  "dLambda",   "bPeriodic", "dPeriod"};

Scale tipsy_scale(const SnapshotHeader *header)
{
    return (Scale){1, header->comoving ? 1 / sqrt(header->time) : 1,
                   units_known(header->units) ? header->units.constant : 1};
}

char *tipsy_parameters_text(const SnapshotHeader *header, const uint64_t counts[TYPE_COUNT])
{
    const Units units = header->units;
    const double h = header->comoving && header->hubble > 0 ? header->hubble : 1;
    const bool cosmological = header->comoving && units_known(units);
    const double values[KEY_COUNT] = {
        [KEY_KPC] = units.length / h / CGS_KILOPARSEC,
        [KEY_SOLAR_MASSES] = units.mass / tipsy_scale(header).mass / h / CGS_SOLAR_MASS,
        [KEY_COMOVING] = cosmological,
        [KEY_HUBBLE] = cosmological ? CGS_HUBBLE_100 * units.length / units.velocity : 0,
        [KEY_OMEGA] = header->omega_matter,
        [KEY_LAMBDA] = header->omega_lambda,
        [KEY_PERIODIC] = header->box_size > 0,
        [KEY_PERIOD] = header->box_size,
    };
    char *text = NULL, *notes = notes_text(header, counts);
    for (Key key = 0; key < KEY_COUNT; key++)
        if (values[key] != 0 || (key == KEY_LAMBDA && cosmological))
            string_append(&text, "%s = %s\n", keys[key], digits_of(values[key]).text);
    string_append(&text, "%s", notes);
    free(notes);
    return text;
}

static bool read_keys(const char *path, double *values, Notes *notes, Error *error)
{
    Source source;
    if (source_open(&source, path, error)) {
        Lines lines;
        lines_open(&lines, &source);
        for (Text line;
             lines_next(&lines, &line, error) && notes_take(notes, line, path, lines.next.lines, error);) {
            Text value = text_take(&line, '#');
            const Text name = text_trim(text_take(&value, '='));
            for (Key key = 0; key < KEY_COUNT; key++)
                if (text_is(name, keys[key]) && !text_to_number(text_trim(value), '.', &values[key]))
                    error_input(error, "%s:%" PRIu64 ": %s is not a number; correct it", path,
                                lines.next.lines, keys[key]);
        }
        lines_close(&lines);
    }
    source_close(&source);
    return error->status == STATUS_DONE;
}

static void take_keys(const double *values, Contents *contents)
{
    SnapshotHeader *header = &contents->header;
    if (values[KEY_KPC] > 0 && values[KEY_SOLAR_MASSES] > 0)
        header->units = units_complete((Units){values[KEY_KPC] * CGS_KILOPARSEC,
                                               values[KEY_SOLAR_MASSES] * CGS_SOLAR_MASS, .constant = 1});
    if (values[KEY_PERIODIC] != 0)
        header->box_size = values[KEY_PERIOD] > 0 ? values[KEY_PERIOD] : 1;
    header->comoving = values[KEY_COMOVING] != 0;
    if (!header->comoving)
        return;
    header->redshift = 1 / header->time - 1;
    header->omega_matter = values[KEY_OMEGA];
    header->omega_lambda = values[KEY_LAMBDA];
    if (units_known(header->units) && values[KEY_HUBBLE] > 0) {
        header->hubble = values[KEY_HUBBLE] * header->units.velocity / header->units.length / CGS_HUBBLE_100;
        header->units.length *= header->hubble;
        header->units.mass *= header->hubble;
    }
}

/* They divide the three families into our six types again. */
static bool take_notes(const Notes *notes, const char *path, const char *tipsy_path, Contents *contents,
                       Error *error)
{
    double unexplained[FAMILY_COUNT] = {0};
    bool whole = true;
    for (int type = 0; type < TYPE_COUNT; type++) {
        unexplained[tipsy_family(type)] += (double)contents->counts[type] - notes->counts[type];
        whole &= notes->counts[type] >= 0 && notes->counts[type] <= UINT32_MAX &&
                 notes->counts[type] == floor(notes->counts[type]);
    }
    if (!whole || unexplained[FAMILY_GAS] != 0 || unexplained[FAMILY_DARK] != 0 ||
        unexplained[FAMILY_STAR] != 0)
        return error_input(error, "%s describes other bodies than those in %s; remove it", path, tipsy_path);
    for (int type = 0; type < TYPE_COUNT; type++)
        contents->counts[type] = (uint64_t)notes->counts[type];
    const double time = contents->header.time;
    contents->header = notes_header(notes);
    contents->header.time = time;
    return true;
}

bool tipsy_parameters_read(const char *tipsy_path, Contents *contents, Error *error)
{
    /* ChaNGa's run.000128 goes with run.param. */
    char *own = memory_printf("%s.param", tipsy_path);
    char *shared = memory_printf("%.*s.param", (int)(path_extension(tipsy_path) - tipsy_path), tipsy_path);
    const char *path = path_is_file(own) ? own : shared;
    double values[KEY_COUNT] = {0};
    Notes notes = {0};
    if (path_is_file(path) && read_keys(path, values, &notes, error)) {
        if (notes.present)
            take_notes(&notes, path, tipsy_path, contents, error);
        else
            take_keys(values, contents);
    }
    const Scale scale = tipsy_scale(&contents->header);
    contents->scale = (Scale){1 / scale.length, 1 / scale.velocity, 1 / scale.mass};
    free(own);
    free(shared);
    return error->status == STATUS_DONE;
}
