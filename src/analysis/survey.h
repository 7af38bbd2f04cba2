/* A pass over some of a rank's bodies, and what it does with one body, which the processor and a GPU share.
 * Galaxies are measured by such passes alone. Masses count as whole-number weights, so that no sum depends on
 * how bodies are shared among ranks and threads. */
#pragma once

#include <stdbool.h>

#include "analysis/log_histogram.h"
#include "core/random.h"

/* Each but the first has a bit for each body, in words. */
typedef enum { SET_ALL, SET_MEMBERS, SET_CHOSEN } BodySet;
enum { STORED_SETS = SET_CHOSEN, SET_WORD = 32 };

typedef enum {
    SURVEY_CENSUS,   /* keeps the bodies of `label`; finds the greatest mass, and counts the massive */
    SURVEY_WEIGHT,   /* keeps and weighs those that have weight */
    SURVEY_LOTS,     /* keeps a body with the chance of its weight over `spacing` */
    SURVEY_POSITION, /* sums offsets within the sphere; keeps the bodies near it */
    SURVEY_SPEED,    /* finds the greatest squared speed */
    SURVEY_VELOCITY, /* sums velocities within the sphere */
    SURVEY_SHELLS /* keeps those whose kinetic energy exceeds their shell's limit, and weighs them by shell */
} SurveyKind;

typedef struct {
    double position[3], velocity[3];
    double radius; /* of the sphere whose means they are */
} Centre;

/* A weight stays below 2^51, and all of a galaxy's together below 2^61. */
typedef struct {
    double per_mass, even;
    double above; /* a member has more mass than this */
} Weighing;

typedef struct Survey {
    SurveyKind kind;
    BodySet from;
    BodySet into; /* becomes the bodies kept, unless it is SET_ALL */
    Weighing weighing;
    uint16_t label;
    double spacing;
    Centre centre;
    double scale; /* brings what is summed within a sphere below 1 */

    int64_t first_shell;  /* as in a LogHistogram of squared radii */
    const double *limits; /* for a unit mass, in the frame of the centre */
    uint64_t *shells;
} Survey;

/* The first three are signed. The inner weight is within half the sphere's radius. */
enum { FOUND_COUNT = 3, FOUND_WEIGHT, FOUND_INNER_WEIGHT, FOUND_KEPT, FOUND_SUMS };

typedef struct Findings {
    uint64_t sum[FOUND_SUMS];
    int64_t greatest; /* the bits of a double, which are in order since it is not negative */
} Findings;

typedef struct {
    const double *position[3], *velocity[3], *mass;
    const uint16_t *galaxy;
} Surveyed;

/* Every bit is set for yes. As wide as a double, and without branches, it suits vectors. */
typedef int64_t Truth;

typedef struct {
    Truth kept;
    int64_t shell, weight; /* for the caller to add, if it is kept */
} Verdict;

static inline size_t set_words(size_t bodies) { return (bodies + SET_WORD - 1) / SET_WORD; }

/* Among the words of all stored sets. */
static inline size_t set_start(BodySet set, size_t bodies) { return (size_t)(set - 1) * set_words(bodies); }

static inline uint32_t set_word(const uint32_t *sets, BodySet set, size_t bodies, size_t word)
{
    if (set != SET_ALL)
        return sets[set_start(set, bodies) + word];
    return word < bodies / SET_WORD ? UINT32_MAX : (1U << bodies % SET_WORD) - 1;
}

static inline Truth truth_of(bool holds) { return holds ? -1 : 0; }

/* The nearest, to a number below 2^51. Few instruction sets can convert a vector. */
static inline int64_t whole_number(double x)
{
    return (int64_t)((uint64_t)bits_of_double(x + 0x1.8p52) - (uint64_t)bits_of_double(0x1.8p52));
}

static inline double weight_of_mass(const Weighing *weighing, double mass)
{
    return mass * weighing->per_mass + weighing->even;
}

static inline double squared_offset(const double *const columns[3], size_t i, const double origin[3])
{
    const double x = columns[0][i] - origin[0], y = columns[1][i] - origin[1], z = columns[2][i] - origin[2];
    return x * x + y * y + z * z;
}

/* From 0 to 1, by where the body is and how it moves, since a GPU has no IDs. */
static inline double lot_of(const Surveyed *bodies, size_t i)
{
    uint64_t key = (uint64_t)bits_of_double(bodies->velocity[0][i]);
    for (int k = 0; k < 3; k++)
        key = (key << 21 | key >> 43) + (uint64_t)bits_of_double(bodies->position[k][i]);
    return double_of_bits(bits_of_double(1) | (int64_t)(random_bits(key) >> 12)) - 1;
}

/* Returns whether the sphere may yet reach the body as it moves. */
static inline Truth add_to_sphere(const Survey *survey, double squared, double weight,
                                  const double *const columns[3], size_t i, const double origin[3],
                                  Truth present, Findings *found)
{
    const double limit = survey->centre.radius * survey->centre.radius * (1 + 1e-12);
    const Truth inside = present & truth_of(squared <= limit);
    for (int k = 0; k < 3; k++)
        found->sum[k] +=
            (uint64_t)(inside & whole_number(weight * survey->scale * (columns[k][i] - origin[k])));
    found->sum[FOUND_COUNT] -= (uint64_t)inside;
    found->sum[FOUND_WEIGHT] += (uint64_t)(inside & whole_number(weight));
    found->sum[FOUND_INNER_WEIGHT] +=
        (uint64_t)(inside & truth_of(4 * squared <= limit) & whole_number(weight));
    return truth_of(squared <= 1.5 * 1.5 * limit);
}

static inline void raise_greatest(Findings *found, int64_t bits)
{
    found->greatest = bits > found->greatest ? bits : found->greatest;
}

/* `kind` is the survey's, as a constant where that makes a loop quicker. A body that is not `present` is
 * read, but may hold anything. */
static inline __attribute__((always_inline)) Verdict survey_body(SurveyKind kind, const Survey *survey,
                                                                 const Surveyed *bodies, size_t i,
                                                                 Truth present, Findings *found)
{
    const Centre *centre = &survey->centre;
    const double mass = bodies->mass[i], weight = weight_of_mass(&survey->weighing, mass);
    Verdict verdict = {present, 0, whole_number(weight)};
    switch (kind) {
    case SURVEY_CENSUS:
        verdict.kept &= truth_of(bodies->galaxy[i] == survey->label);
        found->sum[FOUND_COUNT] -= (uint64_t)(verdict.kept & truth_of(mass > 0));
        raise_greatest(found, verdict.kept & bits_of_double(mass));
        break;
    case SURVEY_WEIGHT:
        verdict.kept &= truth_of(mass > survey->weighing.above);
        found->sum[FOUND_WEIGHT] += (uint64_t)(verdict.kept & verdict.weight);
        break;
    case SURVEY_LOTS:
        verdict.kept &= truth_of(lot_of(bodies, i) * survey->spacing < weight);
        break;
    case SURVEY_POSITION:
        verdict.kept &= add_to_sphere(survey, squared_offset(bodies->position, i, centre->position), weight,
                                      bodies->position, i, centre->position, present, found);
        break;
    case SURVEY_SPEED:
        raise_greatest(found,
                       present & bits_of_double(squared_offset(bodies->velocity, i, centre->velocity)));
        break;
    case SURVEY_VELOCITY:
        add_to_sphere(survey, squared_offset(bodies->position, i, centre->position), weight, bodies->velocity,
                      i, centre->velocity, present, found);
        break;
    case SURVEY_SHELLS:
        verdict.shell = bin_from(survey->first_shell, squared_offset(bodies->position, i, centre->position));
        verdict.kept &= truth_of(squared_offset(bodies->velocity, i, centre->velocity) / 2 >
                                 survey->limits[verdict.shell]);
        break;
    }
    found->sum[FOUND_KEPT] -= (uint64_t)verdict.kept;
    return verdict;
}
