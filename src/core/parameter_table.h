/* The one declaration of every key, from which parsing, checking, help and parameters.ini all follow. */
#pragma once

#include "core/parameters.h"
#include "core/quantity.h"

/* With the type of the field that holds the value. */
typedef enum {
    KIND_NUMBER, /* double */
    KIND_COUNT,  /* uint64_t; a row with a choice takes that word for COUNT_AUTO */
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
    size_t offset; /* within its owner */
    ParameterKind kind;
    const char *initial; /* as a user would write it; NULL leaves the field zero */
    const char *help;
    Range range;                /* of each number */
    const char *const *choices; /* in the order of the enum, ending with NULL */
    Dimension dimension;
    unsigned models;         /* in a named section, FOR each model that takes the key; 0 for all */
    const char *example;     /* only for a key that those models must be given */
    const char *redshift_of; /* the key that this one sets, to the scale factors of its redshifts */
} Parameter;

#define FOR(model) (1U << (model))

/* What holds a key's field: Parameters, or the Galaxy or BackgroundTerm of a section with a name. */
typedef enum { OWNER_PARAMETERS, OWNER_GALAXY, OWNER_BACKGROUND } Owner;

/* The keys of a section are adjacent. It ends with a row of zeros. */
extern const Parameter parameter_table[];

/* The key without its section. */
const char *parameter_name(const Parameter *row);
Owner parameter_owner(const Parameter *row);
bool parameter_starts_section(const Parameter *row);

/* In these three, `section` is NULL for a key of Parameters. The first returns a new string. */
char *parameter_key(const Parameter *row, const Named *section);
bool parameter_applies(const Parameter *row, const Named *section);
const char *parameter_model_name(const Parameter *row, const Named *section);

/* Galaxy or background term number `index`, or NULL beyond the last. */
Named *parameters_section(const Parameters *parameters, Owner owner, size_t index);

/* Stores a given value in its field. While `units` are unknown, a quantity's unit is only checked. */
bool parameters_take(Parameters *parameters, const GivenKey *given, Units units, Error *error);

/* The row of a key such as "time.end" or "galaxy.any.mass", or NULL. */
const Parameter *parameter_find(const char *key);

/* Fails with a message, after `origin`, that suggests the key that was meant. */
bool parameter_unknown(const char *key, const char *origin, Error *error);
