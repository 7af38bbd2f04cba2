/* Seeded systems of bodies, and forces on them by a sum that shares nothing with the solver's. */
#pragma once

#include "core/settings.h"

typedef struct {
    double position[3], mass;
    int type;
} TestBody;

typedef struct {
    const char *name;
    size_t count;
    double softening[TYPE_COUNT];
    TestBody (*body)(size_t i, size_t count);
} Shape;

/* Ordinary and awkward ones. The first is a Plummer sphere. */
extern const Shape shapes[];
extern const int shape_count;

/* Every rank knows all of them. Body i has the ID FIRST_ID + i, which no double holds. */
typedef struct {
    TestBody *bodies;
    size_t count;
    double split_scale; /* of a mesh, on which a body's own mass counts too */
} TestSystem;

#define FIRST_ID (UINT64_C(1) << 60)

TestSystem system_create(const Shape *shape);

/* This rank's share, dealt like cards. */
Bodies *system_deal(const TestSystem *system);

/* Gives the bodies the system's present positions. */
void system_move(const TestSystem *system, Bodies *bodies);

typedef struct {
    double p99, worst; /* of the acceleration, in the worst type, with the documented floor */
    double potential;  /* the worst relative error */
} Errors;

/* Collective. Over all the bodies of this level and above. */
Errors system_errors(const TestSystem *system, const GravitySettings *settings, const Bodies *bodies,
                     int level);
