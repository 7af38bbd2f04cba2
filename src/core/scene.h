/* What the user chose for the galaxies and their orbit, and for how they are measured and drawn.
 * The parameter table fills these. Angles are in degrees. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    double *values;
    size_t count;
} NumberList;

typedef enum {
    MODEL_PLUMMER,
    MODEL_HERNQUIST,
    MODEL_NFW,
    MODEL_KING,
    MODEL_UNIFORM,
    MODEL_DISC,
    MODEL_FILE,
    MODEL_LABEL /* not a choice: the section only names some of the bodies of input.file */
} GalaxyModel;

typedef enum { HALO_HERNQUIST, HALO_NFW } HaloModel;

/* The start of every section that has a name of its own. */
typedef struct {
    char *name;
    int model;
} Named;

typedef struct {
    char *name;
    GalaxyModel model;
    uint64_t bodies, type;
    double mass, radius, position[3], velocity[3];
    double concentration, w0, virial_ratio;
    double inclination, azimuth;
    char *file, *ids;

    /* Of a disc galaxy. A mass or length of 0 was not given. */
    HaloModel halo;
    double disc_mass, height, toomre_q, star_share;
    double halo_radius, bulge_mass, bulge_radius, black_hole_mass;
} Galaxy;

/* Which of these count depends on which were given. */
typedef struct {
    double pericentre, eccentricity, impact_parameter, speed, separation;
} OrbitSettings;

typedef struct {
    bool galaxies, power;
    NumberList fractions; /* increasing */
    uint64_t power_mesh;  /* 0 when not given */
} MeasureSettings;

typedef enum { COLOUR_AUTO, COLOUR_GALAXY, COLOUR_COMPONENT } Colouring;

/* A length, density or time of 0 was not given. */
typedef struct {
    uint64_t width, height;
    double extent, centre[3], direction[3], roll;
    char *follow;
    Colouring colour;
    NumberList types;
    double brightest, decades, neighbours;
    bool annotate;
    double interval, frame_rate;
} RenderSettings;
