/* This rank's bodies of one galaxy, or some of those. Their masses count as whole-number weights, so that no
 * sum depends on how bodies are shared among ranks and threads. */
#pragma once

#include <stdbool.h>

#include "core/bodies.h"

typedef struct {
    const Bodies *bodies;
    uint32_t *index;
    size_t count;
    uint64_t total;        /* the galaxy's count, over all ranks */
    double mass_of_weight; /* 0 if the galaxy has no mass; then its bodies weigh the same */
    double weight_of_mass, even_weight;
} Members;

/* Collective. Tracers are left out, unless the galaxy has nothing else. Free `index`. */
Members members_of(const Bodies *bodies, uint16_t label);

/* Those with a non-zero element in `keep`. Free `index`. */
Members members_kept(const Members *members, const uint8_t *keep);

/* All of a galaxy's weights together stay below 2^61. */
static inline int64_t member_weight(const Members *members, uint32_t body)
{
    return (int64_t)(members->bodies->mass[body] * members->weight_of_mass + members->even_weight);
}

static inline double squared_offset(double *const columns[3], uint32_t body, const double *origin)
{
    const double x = columns[0][body] - origin[0], y = columns[1][body] - origin[1],
                 z = columns[2][body] - origin[2];
    return x * x + y * y + z * z;
}
