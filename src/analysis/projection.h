/* The smoothed surface density of the bodies in a view. */
#pragma once

#include "analysis/view.h"

/* Pixels run row by row from the top left. */
typedef struct {
    float *density;   /* in units of `unit`; NULL on ranks other than 0 */
    float *tinted[3]; /* the same, with each layer's part times its red, green or blue */
    double unit;
    double grain; /* the density of a lone body, spread as widely as any is, in the layer where that is
                     greatest */
} Projection;

/* Collective. The same, bit for bit, on any number of ranks and threads. Tracers count as of the
 * mean mass. */
Projection projection_create(const Bodies *bodies, const Layers *layers, const View *view, double period,
                             const RenderSettings *settings);
void projection_free(Projection *projection);
