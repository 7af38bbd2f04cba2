/* A galaxy model is a few components that each draw single bodies, in units where G, the galaxy's mass and
 * its scale radius are 1. */
#pragma once

#include "core/error.h"
#include "core/random.h"
#include "core/scene.h"

/* The random numbers of one body. They depend on its key alone, so any rank can draw any body. */
typedef struct {
    uint64_t key;
} Draws;

static inline double draw_fraction(Draws *draws)
{
    draws->key = random_bits(draws->key);
    return random_fraction(draws->key);
}

double draw_gaussian(Draws *draws);

typedef struct {
    double position[3], velocity[3];
} PhasePoint;

/* At this distance from the centre and of this speed, with both directions at random. */
PhasePoint draw_isotropic(Draws *draws, double radius, double speed);

/* Of a profile that has no edge. The rest lies so far out that single bodies would decide the centre
 * of mass. */
#define MASS_KEPT 0.999

typedef struct {
    const char *name; /* NULL when it is the whole galaxy */
    uint64_t bodies;
    uint8_t type;
    double mass, half_mass_radius, softening;
    double crossing_time; /* 0 for a single body */
    PhasePoint (*draw)(const void *tables, Draws *draws);
    void *tables; /* one block, or NULL */
} Component;

enum { MOST_COMPONENTS = 4 };

/* The most extended component comes first. */
typedef struct {
    Component components[MOST_COMPONENTS];
    size_t count;
} Model;

/* For any galaxy that is not read from a file. Free the model also after a failure. */
bool model_build(const Galaxy *galaxy, Model *model, Error *error);
void model_free(Model *model);

/* Twice a radius over the circular speed there. */
double crossing_time(double radius, double mass_within);

Component plummer_component(uint64_t bodies);
Component uniform_component(uint64_t bodies);
Component king_component(double w0, uint64_t bodies);
bool disc_galaxy_build(const Galaxy *galaxy, Model *model, Error *error);
