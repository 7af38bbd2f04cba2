#include "core/parameters.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/parameter_value.h"
#include "core/version.h"

static const char command_line[] = "command line";

_Static_assert(offsetof(Galaxy, model) == offsetof(Named, model) &&
                   offsetof(BackgroundTerm, model) == offsetof(Named, model),
               "named sections start alike");

static void set_defaults(void *fields, Owner owner)
{
    for (const Parameter *row = parameter_table; row->key; row++)
        if (row->initial && parameter_owner(row) == owner)
            parameter_set(row, fields, text_of(row->initial), NULL, (Units){0});
}

static void clear_fields(void *fields, Owner owner)
{
    for (const Parameter *row = parameter_table; row->key; row++)
        if (parameter_owner(row) == owner)
            parameter_clear(row, fields);
}

Parameters *parameters_create(void)
{
    Parameters *parameters = memory_zeroed(1, sizeof *parameters);
    set_defaults(parameters, OWNER_PARAMETERS);
    return parameters;
}

Named *parameters_section(const Parameters *parameters, Owner owner, size_t index)
{
    if (owner == OWNER_GALAXY)
        return index < parameters->galaxy_count ? (Named *)&parameters->galaxies[index] : NULL;
    return index < parameters->gravity.background.count
               ? (Named *)&parameters->gravity.background.terms[index]
               : NULL;
}

void parameters_destroy(Parameters *parameters)
{
    if (!parameters)
        return;
    clear_fields(parameters, OWNER_PARAMETERS);
    for (Owner owner = OWNER_GALAXY; owner <= OWNER_BACKGROUND; owner++) {
        Named *section;
        for (size_t s = 0; (section = parameters_section(parameters, owner, s)); s++) {
            clear_fields(section, owner);
            free(section->name);
        }
    }
    for (size_t k = 0; k < parameters->given_count; k++) {
        free(parameters->given[k].key);
        free(parameters->given[k].value);
        free(parameters->given[k].origin);
    }
    free(parameters->galaxies);
    free(parameters->gravity.background.terms);
    free(parameters->given);
    free(parameters->file);
    free(parameters);
}

static void *with_one_more(void *elements, size_t *count, size_t size)
{
    const size_t last = (*count)++;
    char *grown = memory_resize(elements, last, last + 1, size);
    memset(grown + last * size, 0, size);
    return grown;
}

/* The section that a key such as "galaxy.host.mass" belongs to, which is added if it is new. */
static Named *section_of(Parameters *parameters, Owner owner, const char *key)
{
    const char *start = strchr(key, '.') + 1;
    const Text name = {start, (size_t)(strrchr(key, '.') - start)};
    size_t index = 0;
    for (Named *section; (section = parameters_section(parameters, owner, index)); index++)
        if (text_is(name, section->name))
            return section;
    if (owner == OWNER_GALAXY)
        parameters->galaxies = with_one_more(parameters->galaxies, &parameters->galaxy_count, sizeof(Galaxy));
    else
        parameters->gravity.background.terms =
            with_one_more(parameters->gravity.background.terms, &parameters->gravity.background.count,
                          sizeof(BackgroundTerm));
    Named *added = parameters_section(parameters, owner, index);
    added->name = text_copy(name);
    set_defaults(added, owner);
    return added;
}

static GivenKey *latest_given(const Parameters *parameters, const char *key)
{
    for (size_t k = parameters->given_count; k-- > 0;)
        if (!strcmp(parameters->given[k].key, key))
            return &parameters->given[k];
    return NULL;
}

const char *parameters_origin(const Parameters *parameters, const char *key)
{
    const GivenKey *given = latest_given(parameters, key);
    return given ? given->origin : NULL;
}

const char *parameters_origin_within(const Parameters *parameters, const char *prefix)
{
    for (size_t k = parameters->given_count; k-- > 0;)
        if (text_starts_with(text_of(parameters->given[k].key), prefix))
            return parameters->given[k].origin;
    return NULL;
}

char *parameters_plain_name(Text name)
{
    char *plain = NULL;
    while (name.length) {
        const Text part = text_trim(text_take(&name, '.'));
        if (part.length)
            string_append(&plain, "%s%.*s", plain ? "." : "", (int)part.length, part.start);
    }
    for (char *c = plain; c && *c; c++)
        *c = *c == '-' || is_blank(*c) ? '_' : (char)tolower((uint8_t)*c);
    return plain ? plain : memory_printf("%s", "");
}

bool parameters_take(Parameters *parameters, const GivenKey *given, Units units, Error *error)
{
    const Parameter *row = parameter_find(given->key);
    const Owner owner = parameter_owner(row);
    void *fields = owner == OWNER_PARAMETERS ? (void *)parameters : section_of(parameters, owner, given->key);
    const Text value = text_of(given->value);
    if (parameter_set(row, fields, value, strcmp(given->origin, command_line) ? parameters->file : NULL,
                      units))
        return true;
    char *expected = parameter_expects(row);
    error_input(error, "%s: %s must be %s, not '%.*s'", given->origin, given->key, expected,
                TEXT_SHOWN(value));
    free(expected);
    return false;
}

static int by_size(const void *a, const void *b)
{
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* A new string: the scale factors of a key's redshifts, in increasing order. */
static char *scale_factors(Parameters *parameters, const Parameter *row)
{
    void *field = (char *)parameters + row->offset;
    const NumberList redshifts = row->kind == KIND_LIST ? *(NumberList *)field : (NumberList){field, 1};
    qsort(redshifts.values, redshifts.count, sizeof(double), by_size);
    char *text = NULL;
    for (size_t z = redshifts.count; z-- > 0;)
        if (z == 0 || redshifts.values[z] != redshifts.values[z - 1])
            string_append(&text, "%s%s", text ? ", " : "", digits_of(1 / (1 + redshifts.values[z])).text);
    return text;
}

bool parameters_set(Parameters *parameters, Text key, Text value, size_t line, Error *error)
{
    GivenKey given = {
        parameters_plain_name(key), text_copy(value),
        line ? memory_printf("%s:%zu", parameters->file, line) : memory_printf("%s", command_line), false};
    const Parameter *row = parameter_find(given.key);
    GivenKey *earlier = latest_given(parameters, given.key);
    if (earlier)
        earlier->has_unit = false;
    const bool taken = !row ? parameter_unknown(given.key, given.origin, error)
                       : earlier && line
                           ? error_input(error, "%s: %s is already given at %s; keep one of the two",
                                         given.origin, given.key, earlier->origin)
                           : parameters_take(parameters, &given, (Units){0}, error);
    given.has_unit = taken && parameter_has_unit(row, value);
    parameters->given = with_one_more(parameters->given, &parameters->given_count, sizeof given);
    parameters->given[parameters->given_count - 1] = given;
    if (!taken || !row || !row->redshift_of)
        return taken;
    char *times = scale_factors(parameters, row);
    const bool passed = parameters_set(parameters, text_of(row->redshift_of), text_of(times), line, error);
    free(times);
    return passed;
}

bool parameters_override(Parameters *parameters, const char *assignment, Error *error)
{
    Text value = text_of(assignment);
    const Text key = text_take(&value, '=');
    return parameters_set(parameters, key, text_trim(value), 0, error);
}

double list_for_type(NumberList list, int type)
{
    return list.count ? list.values[(size_t)type < list.count ? (size_t)type : list.count - 1] : 0;
}

/* One named section, or all the others if `section` is NULL. */
static void append_sections(char **text, const Parameters *parameters, Owner owner, const Named *section)
{
    const void *fields = section ? (const void *)section : parameters;
    for (const Parameter *row = parameter_table; row->key; row++) {
        if (parameter_owner(row) != owner || row->redshift_of)
            continue;
        char *key = parameter_key(row, section);
        if (parameter_starts_section(row))
            string_append(text, "\n[%.*s]\n", (int)(strrchr(key, '.') - key), key);
        const bool set = row->initial || !parameter_is_zero(row, fields) || parameters_given(parameters, key);
        free(key);
        if (!parameter_applies(row, section))
            continue;
        if (!set) {
            string_append(text, "# %s is not set\n", parameter_name(row));
            continue;
        }
        char *value = parameter_format(row, fields);
        string_append(text, "%s = %s\n", parameter_name(row), value);
        free(value);
    }
}

char *parameters_text(const Parameters *parameters)
{
    char *text = memory_printf("# Every value in force, written by Orbis %s.\n", ORBIS_VERSION);
    append_sections(&text, parameters, OWNER_PARAMETERS, NULL);
    for (Owner owner = OWNER_GALAXY; owner <= OWNER_BACKGROUND; owner++) {
        const Named *section;
        for (size_t s = 0; (section = parameters_section(parameters, owner, s)); s++)
            append_sections(&text, parameters, owner, section);
    }
    return text;
}
