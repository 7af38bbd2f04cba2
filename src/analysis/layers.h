/* Which bodies a picture shows, and in which of its layers. A layer has one hue and is smoothed on its own,
 * so a halo's few heavy bodies do not blur or speckle the stars. */
#pragma once

#include "io/snapshot.h"

enum { HUE_COUNT = 8, LAYER_COUNT = 2 * HUE_COUNT, LAYER_HIDDEN = LAYER_COUNT };

typedef struct {
    uint8_t of[MOST_GALAXY_NAMES + 1][TYPE_COUNT]; /* by label and type */
    uint64_t bodies[LAYER_COUNT];                  /* over all ranks */
} Layers;

/* Collective. */
Layers layers_choose(const Bodies *bodies, const RenderSettings *settings);

/* Labels that have no name count as none. */
static inline size_t named_label(const Bodies *bodies, size_t body)
{
    return bodies->galaxy[body] <= MOST_GALAXY_NAMES ? bodies->galaxy[body] : 0;
}

static inline uint8_t layer_of(const Layers *layers, const Bodies *bodies, size_t body)
{
    return layers->of[named_label(bodies, body)][bodies->type[body]];
}

/* Red, green and blue, from 0 to 1. */
const float *layer_hue(int layer);
