/* What the columns of a table hold, from their names. */
#pragma once

#include "core/text.h"

/* The seven numbers come first, in the order of position, velocity and mass. */
typedef enum {
    ROLE_X,
    ROLE_Y,
    ROLE_Z,
    ROLE_VX,
    ROLE_VY,
    ROLE_VZ,
    ROLE_MASS,
    ROLE_ID,
    ROLE_TYPE,
    ROLE_OTHER
} Role;

enum { MOST_COLUMNS = 256 };

typedef struct {
    size_t count;
    uint8_t roles[MOST_COLUMNS];
    size_t uses[ROLE_OTHER + 1]; /* how many columns have each role */
    size_t unknown;              /* how many have a name that we do not know */
} Columns;

extern const char *const role_names[];

/* From a header, which may be a comment, or from input.columns. */
Columns columns_from_names(Text line);

/* Whether it is meant as a header, even if not a complete one. */
bool columns_are_named(const Columns *columns);

/* The first column to which the two give different roles, other than ROLE_OTHER; MOST_COLUMNS if none. */
size_t columns_first_clash(const Columns *a, const Columns *b);

/* NULL if bodies can be read from them; otherwise a new string that says why not. */
char *columns_problem(const Columns *columns);
