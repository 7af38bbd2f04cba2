/* Everything that a user can choose. parameter_table.c declares the keys; to add one, give it a field
 * here and a row there. */
#pragma once

#include "core/error.h"
#include "core/scene.h"
#include "core/settings.h"
#include "core/text.h"
#include "core/units.h"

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
    bool snapshots;
    double subsample;
    uint64_t whole_every;
} OutputSettings;

typedef struct {
    double interval, time_limit; /* wall seconds; the second is 0 when not given */
    bool final;
} CheckpointSettings;

/* Numbers are 0 when not given. */
typedef struct {
    bool periodic, comoving;
    double box_size, omega_matter, omega_lambda, hubble;
    double omega_baryon, sigma8, spectral_index;
} UniverseSettings;

typedef enum { AMPLITUDES_RANDOM, AMPLITUDES_FIXED } Amplitudes;

/* The random field from which a box is generated. */
typedef struct {
    uint64_t lattice; /* bodies a side; 0 if none is */
    uint64_t order;
    Amplitudes amplitudes;
    double time;
    char *spectrum; /* NULL when not given */
    double spectrum_redshift;
} FieldSettings;

/* Only for parsing: each is passed on as scale factors. */
typedef struct {
    double start, end;
    NumberList outputs;
} Redshifts;

/* A key that the user gave, and where: "collision.ini:12" or "command line". */
typedef struct {
    char *key, *value, *origin;
    bool has_unit; /* which only the simulation's own units can convert, and no later value replaced it */
} GivenKey;

typedef struct {
    InputSettings input;
    UnitSystem units;
    GravitySettings gravity; /* its softening and constant are filled in once the bodies are known */
    NumberList softening;    /* as given */
    NumberList softening_cap;
    TimeSettings time;
    OutputSettings output;
    CheckpointSettings checkpoint;
    uint64_t chunk_bytes;
    UniverseSettings universe;
    FieldSettings field;
    Redshifts redshifts;
    uint64_t seed;
    Galaxy *galaxies;
    size_t galaxy_count;
    OrbitSettings orbit;
    MeasureSettings measure;
    RenderSettings render;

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

/* Once all keys are in: refuses those that contradict each other, and sections that lack one. If
 * units.system is given, it also converts the quantities that carry a unit. */
bool parameters_check(Parameters *parameters, Error *error);

/* Once the units of the bodies are known: converts quantities such as "2 Gyr", which until then are bare
 * numbers. Repeating it does no harm. */
bool parameters_convert(Parameters *parameters, Units units, bool comoving, Error *error);

/* A new string: a key or a name as it is stored, in lower case and with underscores between its words. */
char *parameters_plain_name(Text name);

/* Where the user gave a key such as "time.end", or NULL if they did not. */
const char *parameters_origin(const Parameters *parameters, const char *key);

/* The same for any key that starts with `prefix`, such as "orbit.". */
const char *parameters_origin_within(const Parameters *parameters, const char *prefix);

static inline bool parameters_given(const Parameters *parameters, const char *key)
{
    return parameters_origin(parameters, key) != NULL;
}

/* What a list such as gravity.softening gives a type: its last beyond its end, and 0 if it is empty. */
double list_for_type(NumberList list, int type);

/* A new string: the present value of every field, derived ones too, as a parameter file. */
char *parameters_text(const Parameters *parameters);
