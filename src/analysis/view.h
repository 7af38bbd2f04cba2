/* Where a picture looks. The first frame of a series settles it, and the others keep it. */
#pragma once

#include "analysis/layers.h"
#include "core/box.h"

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

/* The side of the box whose images are shown about the view's centre, or 0. The box of an isolated galaxy's
 * file is only a bound. */
static inline double view_period(const SnapshotHeader *header, const Parameters *parameters)
{
    return header->comoving || parameters->universe.periodic ? header->box_size : 0;
}

/* A body's distance from the view's centre along one of its axes. */
static inline double view_offset(const View *view, const double *axis, double period, const Bodies *bodies,
                                 size_t body)
{
    return box_nearest(bodies->position[0][body] - view->centre[0], period) * axis[0] +
           box_nearest(bodies->position[1][body] - view->centre[1], period) * axis[1] +
           box_nearest(bodies->position[2][body] - view->centre[2], period) * axis[2];
}
