/* Finding keys in the table, and what their rows imply. */
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/parameter_table.h"

static const char *last_part(const char *key)
{
    const char *dot = strrchr(key, '.');
    return dot ? dot + 1 : key;
}

const char *parameter_name(const Parameter *row) { return last_part(row->key); }

Owner parameter_owner(const Parameter *row)
{
    if (!strstr(row->key, ".NAME."))
        return OWNER_PARAMETERS;
    return text_starts_with(text_of(row->key), "galaxy.") ? OWNER_GALAXY : OWNER_BACKGROUND;
}

char *parameter_key(const Parameter *row, const Named *section)
{
    if (!section)
        return memory_printf("%s", row->key);
    return memory_printf("%.*s.%s.%s", (int)strcspn(row->key, "."), row->key, section->name,
                         parameter_name(row));
}

bool parameter_applies(const Parameter *row, const Named *section)
{
    return !section || !row->models || (row->models & FOR(section->model));
}

const char *parameter_model_name(const Parameter *row, const Named *section)
{
    while (!parameter_starts_section(row)) /* the model is a section's first key */
        row--;
    return row->choices[section->model];
}

bool parameter_starts_section(const Parameter *row)
{
    return row == parameter_table ||
           strncmp(row->key, row[-1].key, (size_t)(parameter_name(row) - row->key)) != 0;
}

/* A new string: the key as the table would spell it, with NAME for the middle of three parts. */
static char *table_key(const char *key)
{
    const char *dot = strchr(key, '.'), *name = last_part(key);
    if (!dot || name - dot < 3)
        return memory_printf("%s", key);
    return memory_printf("%.*s.NAME.%s", (int)(dot - key), key, name);
}

const Parameter *parameter_find(const char *key)
{
    char *wanted = table_key(key);
    const Parameter *row = parameter_table;
    while (row->key && strcasecmp(row->key, wanted) != 0)
        row++;
    free(wanted);
    return row->key ? row : NULL;
}

bool parameter_unknown(const char *key, const char *origin, Error *error)
{
    const int section = (int)strcspn(key, ".");
    char *named = memory_printf("%.*s.any%s", section, key, key + section);
    const bool lacks_name = key + section + 1 == last_part(key) && parameter_find(named);
    free(named);
    if (lacks_name)
        return error_input(error, "%s: '%s' lacks the name of its section; write one such as [%.*s.host]",
                           origin, key, section, key);
    char *wanted = table_key(key);
    const Parameter *nearest = NULL;
    size_t least = 4;
    for (const Parameter *row = parameter_table; row->key; row++) {
        /* The right name in the wrong section is as near as a few wrong letters. */
        const size_t distance = spelling_distance(wanted, row->key);
        const size_t score = distance > 3 && !strcmp(last_part(key), parameter_name(row)) ? 3 : distance;
        if (score < least) {
            least = score;
            nearest = row;
        }
    }
    free(wanted);
    if (!nearest)
        return error_input(error, "%s: unknown key '%.200s'; `orbis help keys` lists them all", origin, key);
    return error_input(error, "%s: unknown key '%.200s'; did you mean '%s'?", origin, key, nearest->key);
}
