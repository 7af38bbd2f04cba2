/* What the length of the mesh's step depends on, which the processor and a GPU both gather. */
#pragma once

#include <stddef.h>

#include "core/vector.h"

typedef struct {
    double velocity[3], speed2;
    double pull2; /* the greatest */
} MeshSums;

static inline void add_mesh_sums(MeshSums *sums, MeshSums more)
{
    for (int k = 0; k < 3; k++)
        sums->velocity[k] += more.velocity[k];
    sums->speed2 += more.speed2;
    sums->pull2 = more.pull2 > sums->pull2 ? more.pull2 : sums->pull2;
}

static inline MeshSums mesh_sums_of(double *const velocity[3], const float *const pull[3], size_t i)
{
    const double v[3] = {velocity[0][i], velocity[1][i], velocity[2][i]};
    const double a[3] = {pull[0][i], pull[1][i], pull[2][i]};
    return (MeshSums){{v[0], v[1], v[2]}, vector_dot(v, v), vector_dot(a, a)};
}
