/* Where a picture looks. The first frame of a series settles it, and the others keep it. */
#pragma once

#include "analysis/layers.h"

/* Zero before the first frame. */
typedef struct {
    double centre[3], right[3], up[3];
    double extent;    /* of the picture's width */
    double brightest; /* the surface density that is white */
    double decades;   /* from there down to black */
} View;

/* Collective. Settles all but the last two in a new view, and moves one that follows a galaxy. */
bool view_aim(View *view, const Snapshot *snapshot, const Layers *layers, const Parameters *parameters,
              Error *error);

/* A body's distance from the view's centre along one of its axes. */
static inline double view_offset(const View *view, const double *axis, const Bodies *bodies, size_t body)
{
    return (bodies->position[0][body] - view->centre[0]) * axis[0] +
           (bodies->position[1][body] - view->centre[1]) * axis[1] +
           (bodies->position[2][body] - view->centre[2]) * axis[2];
}
