/* Everything that a user can choose. parameter_table.c declares the keys; to add one, give it a field
 * here and a row there. */
#pragma once

#include "core/error.h"
#include "core/settings.h"
#include "core/text.h"
#include "core/units.h"

typedef struct {
    double *values;
    size_t count;
} NumberList;

typedef enum { GAS_STOP, GAS_COLLISIONLESS } GasTreatment;

typedef struct {
    char *file, *columns; /* NULL when not given */
    GasTreatment gas;
} InputSettings;

typedef enum { FORMAT_AUTO, FORMAT_HDF5, FORMAT_GADGET2, FORMAT_TIPSY, FORMAT_TEXT, FORMAT_CSV } Format;
typedef enum { PRECISION_DOUBLE, PRECISION_SINGLE } Precision;

typedef struct {
    char *dir;
    double interval, diagnostics_interval; /* 0 when not given */
    NumberList times;                      /* increasing */
    Format format;
    Precision precision;
    uint64_t compression;
    bool acceleration, potential; /* whether snapshots hold these results of Bodies */
} OutputSettings;

/* Numbers are 0 when not given. */
typedef struct {
    bool periodic, comoving;
    double box_size, omega_matter, omega_lambda, hubble;
} UniverseSettings;

typedef enum { MODEL_PLUMMER } GalaxyModel;

typedef struct {
    char *name;
    GalaxyModel model;
    uint64_t bodies, type;
    double mass, radius, position[3], velocity[3];
} Galaxy;

/* A key that the user gave, and where: "collision.ini:12" or "command line". */
typedef struct {
    char *key, *origin;
} GivenKey;

typedef struct {
    InputSettings input;
    UnitSystem units;
    GravitySettings gravity; /* its softening and constant are filled in once the bodies are known */
    NumberList softening;    /* as given */
    TimeSettings time;
    OutputSettings output;
    UniverseSettings universe;
    uint64_t seed;
    Galaxy *galaxies;
    size_t galaxy_count;

    char *file; /* the parameter file, or NULL */
    GivenKey *given;
    size_t given_count;
} Parameters;

/* Every key at its default. */
Parameters *parameters_create(void);
void parameters_destroy(Parameters *parameters);

/* Takes the keys in `text`, the contents of the file at `path`. Paths in it are relative to that file. */
bool parameters_parse(Parameters *parameters, const char *path, const char *text, Error *error);

/* Takes a "section.key=value" from the command line. It replaces the file's value, so comes after it. */
bool parameters_override(Parameters *parameters, const char *assignment, Error *error);

/* Takes one key from a line of the parameter file, or from the command line if `line` is 0. */
bool parameters_set(Parameters *parameters, Text key, Text value, size_t line, Error *error);

/* Once all keys are in: refuses those that contradict each other, and galaxies that lack one. */
bool parameters_check(const Parameters *parameters, Error *error);

/* Where the user gave a key such as "time.end", or NULL if they did not. */
const char *parameters_origin(const Parameters *parameters, const char *key);

static inline bool parameters_given(const Parameters *parameters, const char *key)
{
    return parameters_origin(parameters, key) != NULL;
}

/* The length that gravity.softening gives a type: the last of the list beyond its end, and 0 without one. */
double parameters_softening(const Parameters *parameters, int type);

/* A new string: the present value of every field, derived ones too, as a parameter file. */
char *parameters_text(const Parameters *parameters);
