/* Sources and sinks as the kernels see them. Every position is
 * a float offset from the centre of the sink at hand, so its precision does not depend on where that is. */
#pragma once

#include "tree/forest.h"
#include "tree/lane/arithmetic.h"
#include "tree/method.h"

/* A run of bodies that take sources together. */
typedef struct {
    double centre[4]; /* the last is 0, so that subtracting it leaves a node's radius */
    float radius, softening;
    float limit;     /* the least error_limit() of its bodies */
    float far_limit; /* what it allows to a source of its local expansion */
    float blur;      /* float offsets misplace its bodies too much for anything closer than this */
    int widest_axis;
    Span span;
} Sink;

typedef struct {
    vfloat x, y, z, radius, spread, mass;
    vfloat softening; /* of the pair: the larger of the sink's and the source's */
    vint child;
} Nodes;

typedef struct {
    vfloat x, y, z, mass;
    float softening, softening2; /* of the pair */
} Points;

/* Beyond any body in the solver's units, yet its square is a float. */
#define FAR_AWAY 1e18F

/* The field at a body is its acceleration and then its potential, which is positive. */
enum { POTENTIAL = 3, FIELD_SIZE = 4 };
