#include "core/parameters.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/parameter_value.h"
#include "core/version.h"

static const char command_line[] = "command line";

static void set_defaults(void *owner, bool galaxy)
{
    for (const Parameter *row = parameter_table; row->key; row++)
        if (row->initial && parameter_of_galaxy(row) == galaxy)
            parameter_set(row, owner, text_of(row->initial), NULL);
}

static void clear_fields(void *owner, bool galaxy)
{
    for (const Parameter *row = parameter_table; row->key; row++)
        if (parameter_of_galaxy(row) == galaxy)
            parameter_clear(row, owner);
}

Parameters *parameters_create(void)
{
    Parameters *parameters = memory_zeroed(1, sizeof *parameters);
    set_defaults(parameters, false);
    return parameters;
}

void parameters_destroy(Parameters *parameters)
{
    if (!parameters)
        return;
    clear_fields(parameters, false);
    for (size_t g = 0; g < parameters->galaxy_count; g++) {
        clear_fields(&parameters->galaxies[g], true);
        free(parameters->galaxies[g].name);
    }
    for (size_t k = 0; k < parameters->given_count; k++) {
        free(parameters->given[k].key);
        free(parameters->given[k].origin);
    }
    free(parameters->galaxies);
    free(parameters->given);
    free(parameters->file);
    free(parameters);
}

/* The galaxy that a key such as "galaxy.host.mass" belongs to, which is added if it is new. */
static Galaxy *galaxy_of(Parameters *parameters, const char *key)
{
    const char *start = strchr(key, '.') + 1;
    const Text name = {start, (size_t)(strrchr(key, '.') - start)};
    for (size_t g = 0; g < parameters->galaxy_count; g++)
        if (text_is(name, parameters->galaxies[g].name))
            return &parameters->galaxies[g];
    const size_t last = parameters->galaxy_count++;
    parameters->galaxies = memory_resize(parameters->galaxies, last, last + 1, sizeof(Galaxy));
    parameters->galaxies[last] = (Galaxy){.name = text_copy(name)};
    set_defaults(&parameters->galaxies[last], true);
    return &parameters->galaxies[last];
}

const char *parameters_origin(const Parameters *parameters, const char *key)
{
    for (size_t k = parameters->given_count; k-- > 0;)
        if (!strcmp(parameters->given[k].key, key))
            return parameters->given[k].origin;
    return NULL;
}

/* A new string in lower case, without spaces around its dots, and with underscores between words. */
static char *plain_key(Text key)
{
    char *plain = memory_printf("%s", "");
    while (key.length) {
        const Text part = text_trim(text_take(&key, '.'));
        if (part.length)
            string_append(&plain, "%s%.*s", *plain ? "." : "", (int)part.length, part.start);
    }
    for (char *c = plain; *c; c++)
        *c = *c == '-' || is_blank(*c) ? '_' : (char)tolower((uint8_t)*c);
    return plain;
}

bool parameters_set(Parameters *parameters, Text key, Text value, size_t line, Error *error)
{
    char *plain = plain_key(key);
    char *origin = line ? memory_printf("%s:%zu", parameters->file, line) : memory_printf("%s", command_line);
    const char *earlier = parameters_origin(parameters, plain);
    const size_t last = parameters->given_count++;
    parameters->given = memory_resize(parameters->given, last, last + 1, sizeof(GivenKey));
    parameters->given[last] = (GivenKey){plain, origin};

    const Parameter *row = parameter_find(plain);
    if (!row)
        return parameter_unknown(plain, origin, error);
    if (earlier && line)
        return error_input(error, "%s: %s is already given at %s; keep one of the two", origin, plain,
                           earlier);
    void *owner = parameter_of_galaxy(row) ? (void *)galaxy_of(parameters, plain) : parameters;
    if (parameter_set(row, owner, value, line ? parameters->file : NULL))
        return true;
    char *expected = parameter_expects(row);
    error_input(error, "%s: %s must be %s, not '%.*s'", origin, plain, expected, TEXT_SHOWN(value));
    free(expected);
    return false;
}

bool parameters_override(Parameters *parameters, const char *assignment, Error *error)
{
    Text value = text_of(assignment);
    const Text key = text_take(&value, '=');
    return parameters_set(parameters, key, text_trim(value), 0, error);
}

static bool check_galaxy(const Parameters *parameters, const Galaxy *galaxy, Error *error)
{
    if (parameters->input.file)
        return error_input(error,
                           "%s: input.file and [galaxy.%s] both describe the bodies; keep one of the two",
                           parameters_origin(parameters, "input.file"), galaxy->name);
    if (!galaxy->bodies)
        return error_input(
            error, "%s: [galaxy.%s] does not say how many bodies it has; add one such as 'bodies = 1e5'",
            parameters->file ? parameters->file : command_line, galaxy->name);
    return true;
}

bool parameters_check(const Parameters *parameters, Error *error)
{
    const NumberList times = parameters->output.times;
    const char *origin = parameters_origin(parameters, "output.times");
    if (times.count && parameters->output.interval > 0)
        return error_input(error, "%s: output.times and output.interval are both given; keep one of the two",
                           origin);
    for (size_t i = 1; i < times.count; i++)
        if (times.values[i] <= times.values[i - 1])
            return error_input(error, "%s: output.times must increase, but %g follows %g", origin,
                               times.values[i], times.values[i - 1]);
    if (parameters->time.step > 0 && parameters->time.min_step > parameters->time.step)
        return error_input(error, "%s: time.min_step, %g, must not exceed time.step, %g",
                           parameters_origin(parameters, "time.min_step"), parameters->time.min_step,
                           parameters->time.step);
    if (parameters->softening.count > TYPE_COUNT)
        return error_input(
            error, "%s: gravity.softening has %zu lengths, but there are only %d particle types",
            parameters_origin(parameters, "gravity.softening"), parameters->softening.count, TYPE_COUNT);
    for (size_t g = 0; g < parameters->galaxy_count; g++)
        if (!check_galaxy(parameters, &parameters->galaxies[g], error))
            return false;
    return true;
}

double parameters_softening(const Parameters *parameters, int type)
{
    const NumberList lengths = parameters->softening;
    return lengths.count ? lengths.values[(size_t)type < lengths.count ? (size_t)type : lengths.count - 1]
                         : 0;
}

/* The sections of one galaxy, or all the others if `galaxy` is NULL. */
static void append_sections(char **text, const Parameters *parameters, const Galaxy *galaxy)
{
    const void *owner = galaxy ? (const void *)galaxy : parameters;
    for (const Parameter *row = parameter_table; row->key; row++) {
        if (parameter_of_galaxy(row) != (galaxy != NULL))
            continue;
        if (parameter_starts_section(row) && galaxy)
            string_append(text, "\n[galaxy.%s]\n", galaxy->name);
        else if (parameter_starts_section(row))
            string_append(text, "\n[%.*s]\n", (int)strcspn(row->key, "."), row->key);
        if (!row->initial && parameter_is_zero(row, owner) && !parameters_given(parameters, row->key)) {
            string_append(text, "# %s is not set\n", parameter_name(row));
            continue;
        }
        char *value = parameter_format(row, owner);
        string_append(text, "%s = %s\n", parameter_name(row), value);
        free(value);
    }
}

char *parameters_text(const Parameters *parameters)
{
    char *text = memory_printf("# Every value in force, written by Orbis %s.\n", ORBIS_VERSION);
    append_sections(&text, parameters, NULL);
    for (size_t g = 0; g < parameters->galaxy_count; g++)
        append_sections(&text, parameters, &parameters->galaxies[g]);
    return text;
}
