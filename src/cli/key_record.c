#include "cli/key_record.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/parameter_table.h"
#include "io/checksum.h"
#include "mpi/comm.h"

/* The keys that say how well a run is computed or what it writes, and not what it simulates. */
static const char may_change[] =
    "@(gravity.@(accuracy|theta|device|vectors)|time.@(end|step|min_step|max_steps|eta|tolerance)|"
    "@(mpi|output|checkpoint|render).*|measure.@(galaxies|power*))";

/* Leaving these out asks for no new derivation. */
static const char stays_derived[] = "time.@(step|min_step|tolerance)";

static const char input_files[] = "@(input.file|galaxy.*.file|ic.spectrum)";

static bool matches(const char *pattern, const char *key) { return !fnmatch(pattern, key, FNM_EXTMATCH); }

/* Empty for a key that is not there. */
static Text value_in(const char *lines, const char *key)
{
    for (Text rest = text_of(lines); rest.length;) {
        Text line = text_take(&rest, '\n');
        if (text_is(text_take(&line, '='), key))
            return line;
    }
    return text_of("");
}

static bool same_in(const char *lines, const char *others, const char *key)
{
    const Text value = value_in(lines, key), other = value_in(others, key);
    return value.length == other.length && !memcmp(value.start, other.start, value.length);
}

/* Their order decides their labels, their random numbers and which two follow the orbit. */
static char *galaxy_order(const Parameters *parameters)
{
    char *line = memory_printf("the list of galaxies=");
    for (size_t g = 0; g < parameters->galaxy_count; g++)
        string_append(&line, "%s%s", g ? ", " : "", parameters->galaxies[g].name);
    string_append(&line, "\n");
    return line;
}

char *keys_in_force(const Parameters *parameters)
{
    char *text = parameters_text(parameters), *lines = galaxy_order(parameters);
    Parameters *parsed = parameters_create();
    parameters_parse(parsed, "", text, &(Error){0});
    for (size_t k = 0; k < parsed->given_count; k++)
        if (strcmp(parsed->given[k].key, "output.dir") != 0) /* a folder may move */
            string_append(&lines, "%s=%s\n", parsed->given[k].key, parsed->given[k].value);
    parameters_destroy(parsed);
    free(text);
    return lines;
}

char *keys_given(const Parameters *parameters)
{
    char *lines = galaxy_order(parameters), *in_force = keys_in_force(parameters);
    for (size_t k = parameters->given_count; k-- > 0;) { /* the latest counts, and is found first */
        const GivenKey *given = &parameters->given[k];
        char *path = text_copy(value_in(in_force, given->key));
        if (matches(input_files, given->key))
            string_append(&lines, "%s=%" PRIx64 "\n", given->key,
                          comm_total(comm_rank() == 0 ? checksum_sample_file(path) : 0));
        else
            string_append(&lines, "%s=%s\n", given->key, given->value);
        free(path);
    }
    free(in_force);
    return lines;
}

/* Goes through the keys of two lists, each key once. */
typedef struct {
    const char *first;
    Text rest[2];
} KeyWalk;

/* A new string, or NULL after the last. */
static char *next_key(KeyWalk *walk)
{
    for (int list = 0; list < 2; list++)
        while (walk->rest[list].length) {
            Text line = text_take(&walk->rest[list], '\n');
            char *key = text_copy(text_take(&line, '='));
            if (list == 0 || !value_in(walk->first, key).length)
                return key;
            free(key);
        }
    return NULL;
}

static KeyWalk walk_keys(const char *first, const char *second)
{
    return (KeyWalk){first, {text_of(first), text_of(second)}};
}

static Text shown(const char *lines, const char *key)
{
    const Text value = value_in(lines, key);
    return value.length ? value : text_of("not set");
}

static bool refuse_change(const Parameters *parameters, const char *key, const char *was, const char *now,
                          Error *error)
{
    const Text before = shown(was, key), after = shown(now, key);
    return error_input(error,
                       "%s holds another run: there %s is %.*s, and here %.*s. That cannot change when a run "
                       "resumes; restore it, or choose another output.dir",
                       parameters->output.dir, key, (int)before.length, before.start, (int)after.length,
                       after.start);
}

/* A file that is gone cannot be compared, and is not needed. */
static bool check_input_file(const Parameters *parameters, const char *key, const KeyRecord *now,
                             const KeyRecord *old, Error *error)
{
    const bool gone = text_is(value_in(now->given, key), "0"),
               same_path = same_in(now->in_force, old->in_force, key);
    if (gone ? same_path : same_in(now->given, old->given, key))
        return true;
    if (!same_path)
        return refuse_change(parameters, key, old->in_force, now->in_force, error);
    const Text path = value_in(now->in_force, key);
    return error_input(
        error,
        "%s holds another run: its %s, %.*s, has changed since it began. Restore or remove that "
        "file to resume, or choose another output.dir",
        parameters->output.dir, key, (int)path.length, path.start);
}

/* Returns whether the key is unchanged. */
static bool restore_key(Parameters *parameters, const char *key, const KeyRecord *now, const KeyRecord *old,
                        Error *error)
{
    if (matches(input_files, key))
        return check_input_file(parameters, key, now, old, error);
    if (same_in(now->in_force, old->in_force, key))
        return true;
    const Text in_force = value_in(old->in_force, key);
    if (same_in(now->given, old->given, key) ||
        (matches(stays_derived, key) && !value_in(now->given, key).length))
        return !in_force.length || parameters_set(parameters, text_of(key), in_force, 0, error);
    if (!matches(may_change, key))
        refuse_change(parameters, key, old->in_force, now->in_force, error);
    return false;
}

bool keys_restore(Parameters *parameters, char **given, const KeyRecord *old, Error *error)
{
    KeyRecord now = {keys_in_force(parameters), *given};
    *given = memory_printf("%s", "");
    KeyWalk walk = walk_keys(old->in_force, now.in_force);
    for (char *key; (key = next_key(&walk)); free(key)) {
        const Text value =
            value_in(restore_key(parameters, key, &now, old, error) ? old->given : now.given, key);
        if (value.length)
            string_append(given, "%s=%.*s\n", key, (int)value.length, value.start);
    }
    key_record_free(&now);
    return error->status == STATUS_DONE;
}

/* A key with a default is always in force, unless the run was begun by a release that lacked it. */
static bool is_new(const KeyRecord *old, const char *key)
{
    const Parameter *row = parameter_find(key);
    return row && row->initial && !value_in(old->in_force, key).length;
}

static bool has_changed(const char *now, const KeyRecord *old, const char *key)
{
    return !same_in(now, old->in_force, key) && !matches(input_files, key) && !is_new(old, key);
}

bool keys_check(const Parameters *parameters, const KeyRecord *old, Error *error)
{
    char *now = keys_in_force(parameters);
    KeyWalk walk = walk_keys(old->in_force, now);
    for (char *key; (key = next_key(&walk)); free(key))
        if (has_changed(now, old, key) && !matches(may_change, key) && value_in(old->in_force, key).length)
            refuse_change(parameters, key, old->in_force, now, error);
    free(now);
    return error->status == STATUS_DONE;
}

char *keys_changed(const Parameters *parameters, const KeyRecord *old, double time)
{
    char *now = keys_in_force(parameters), *lines = NULL;
    KeyWalk walk = walk_keys(old->in_force, now);
    for (char *key; (key = next_key(&walk)); free(key)) {
        const Text before = shown(old->in_force, key), after = shown(now, key);
        if (has_changed(now, old, key))
            string_append(&lines, "From t = %.10g, %s is %.*s; it was %.*s\n", time, key, (int)after.length,
                          after.start, (int)before.length, before.start);
    }
    free(now);
    return lines;
}

void key_record_free(KeyRecord *record)
{
    free(record->in_force);
    free(record->given);
    *record = (KeyRecord){0};
}
