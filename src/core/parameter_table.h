/* The one declaration of every key, from which parsing, checking, help and parameters.ini all follow. */
#pragma once

#include "core/parameters.h"

/* With the type of the field that holds the value. */
typedef enum {
    KIND_NUMBER, /* double */
    KIND_COUNT,  /* uint64_t */
    KIND_SWITCH, /* bool */
    KIND_CHOICE, /* an enum */
    KIND_TEXT,   /* char * */
    KIND_PATH,   /* char * */
    KIND_VECTOR, /* double[3] */
    KIND_LIST,   /* NumberList */
} ParameterKind;

typedef struct {
    double low, high;
    bool above_low; /* low itself is excluded */
} Range;

typedef struct {
    const char *key;
    size_t offset; /* within Parameters, or within Galaxy for a key that starts with GALAXY_SECTION */
    ParameterKind kind;
    const char *initial; /* as a user would write it; NULL leaves the field zero */
    const char *help;
    Range range;                /* of each number */
    const char *const *choices; /* in the order of the enum, ending with NULL */
} Parameter;

#define GALAXY_SECTION "galaxy.NAME"

/* The keys of a section are adjacent. It ends with a row of zeros. */
extern const Parameter parameter_table[];

/* The key without its section. */
const char *parameter_name(const Parameter *row);
bool parameter_of_galaxy(const Parameter *row);
bool parameter_starts_section(const Parameter *row);

/* The row of a key such as "time.end" or "galaxy.any.mass", or NULL. */
const Parameter *parameter_find(const char *key);

/* Fails with a message, after `origin`, that suggests the key that was meant. */
bool parameter_unknown(const char *key, const char *origin, Error *error);
