#include "io/text_columns.h"

#include <ctype.h>
#include <string.h>

#include "core/memory.h"
#include "io/lines.h"
#include "io/text_fields.h"

const char *const role_names[] = {"x", "y", "z", "vx", "vy", "vz", "mass", "id", "type"};

/* In lower case, with letters and digits only. */
static const char *const spellings[] = {
    [ROLE_X] = "x posx xpos positionx xposition rx coordinatesx particlepositionx",
    [ROLE_Y] = "y posy ypos positiony yposition ry coordinatesy particlepositiony",
    [ROLE_Z] = "z posz zpos positionz zposition rz coordinatesz particlepositionz",
    [ROLE_VX] = "vx velx xvel velocityx xvelocity velocitiesx particlevelocityx",
    [ROLE_VY] = "vy vely yvel velocityy yvelocity velocitiesy particlevelocityy",
    [ROLE_VZ] = "vz velz zvel velocityz zvelocity velocitiesz particlevelocityz",
    [ROLE_MASS] = "m mass masses particlemass",
    [ROLE_ID] = "id ids pid iord particleid particleids bodyid",
    [ROLE_TYPE] = "type ptype parttype particletype",
    [ROLE_OTHER] = "skip",
};

/* Names may be numbered, as in "1:x", and have a unit in brackets, as in "x [kpc]". Returns -1 if unknown. */
static int role_of(Text name)
{
    char plain[32];
    size_t length = 0;
    for (size_t i = 0; i < name.length && length < sizeof plain - 1; i++) {
        const uint8_t c = (uint8_t)name.start[i];
        if (length && (c == '[' || c == '('))
            break;
        if (isalpha(c) || c >= 0x80 || (length && isdigit(c)))
            plain[length++] = (char)c;
    }
    plain[length] = 0;
    for (int role = 0; role <= ROLE_OTHER; role++)
        for (Text rest = text_of(spellings[role]); rest.length;)
            if (text_is(text_take(&rest, ' '), plain))
                return role;
    return -1;
}

/* Between spaces, "x [kpc]" and "m (1e10 Msun)" are one name each, and a lone '|' is none. */
static bool continues_name(Text field, bool *in_brackets)
{
    const bool continues = *in_brackets || text_starts_with(field, "[") || text_starts_with(field, "(");
    for (size_t i = 0; i < field.length; i++)
        if (field.start[i] && strchr("[]()", field.start[i]))
            *in_brackets = field.start[i] == '[' || field.start[i] == '(';
    return continues || text_is(field, "|");
}

static Columns split_names(Text line, char separator)
{
    Columns columns = {0};
    Fields fields = fields_of(line, separator);
    bool in_brackets = false;
    size_t blanks = 0; /* which count only if a name follows them */
    for (Text name; columns.count + blanks < MOST_COLUMNS && fields_next(&fields, &name);) {
        if (separator == ' ' && continues_name(name, &in_brackets))
            continue;
        if (!name.length) {
            blanks++;
            continue;
        }
        for (; blanks; blanks--)
            columns.roles[columns.count++] = ROLE_OTHER;
        const int role = role_of(name);
        columns.unknown += role < 0;
        columns.roles[columns.count] = (uint8_t)(role < 0 ? ROLE_OTHER : role);
        columns.uses[columns.roles[columns.count++]]++;
    }
    return columns;
}

static size_t roles_found(const Columns *columns)
{
    size_t found = 0;
    for (Role role = 0; role < ROLE_OTHER; role++)
        found += columns->uses[role] > 0;
    return found;
}

static Text without_comment_mark(Text line)
{
    Text bare = text_trim(line);
    if (bare.length > 1 && bare.start[0] == '"' && comment_mark((Text){bare.start + 1, bare.length - 1}))
        text_skip(&bare, "\"");
    if (!comment_mark(bare))
        return line;
    while (comment_mark(bare))
        bare = text_trim((Text){bare.start + comment_mark(bare), bare.length - comment_mark(bare)});
    text_skip(&bare, "columns:");
    return bare;
}

/* The header need not have the separator of the rows: numpy writes it as it is given. */
Columns columns_from_names(Text line)
{
    Columns best = {0};
    for (const char *separator = ";,\t "; *separator; separator++) {
        const Columns columns = split_names(without_comment_mark(line), *separator);
        if (roles_found(&columns) > roles_found(&best))
            best = columns;
    }
    return best;
}

bool columns_are_named(const Columns *columns) { return roles_found(columns) >= 3; }

size_t columns_first_clash(const Columns *a, const Columns *b)
{
    for (size_t c = 0; c < a->count && c < b->count; c++)
        if (a->roles[c] != b->roles[c] && a->roles[c] != ROLE_OTHER && b->roles[c] != ROLE_OTHER)
            return c;
    return MOST_COLUMNS;
}

char *columns_problem(const Columns *columns)
{
    /* Bodies may be at rest, unless a column of unknown name could be their velocity. */
    const bool at_rest =
        !(columns->uses[ROLE_VX] + columns->uses[ROLE_VY] + columns->uses[ROLE_VZ] + columns->unknown);
    for (Role role = 0; role < ROLE_OTHER; role++) {
        const bool optional = role > ROLE_MASS || (at_rest && role >= ROLE_VX && role <= ROLE_VZ);
        if (columns->uses[role] > 1)
            return memory_printf("has more than one column for %s", role_names[role]);
        if (!columns->uses[role] && !optional)
            return memory_printf("has no column named %s", role_names[role]);
    }
    return NULL;
}
