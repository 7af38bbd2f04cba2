/* A periodic cube of floats, divided among the ranks in slabs, and its Fourier transform in the same memory.
 * A rank holds the planes x in `slab` or, after mesh_forward, the modes with y in `slab`. It may hold none.
 */
#pragma once

#include <complex.h>
#include <stdint.h>

#include "core/threads.h"

typedef struct Transforms Transforms;
typedef struct Transposition Transposition;

typedef struct {
    size_t side;
    size_t modes;     /* along z: side / 2 + 1, since the others are their conjugates */
    size_t row;       /* floats from one y to the next */
    size_t thickness; /* of every rank's slab, until the planes run out */
    Span slab;
    float *values;
    Transforms *transforms;
    Transposition *transposition;
} Mesh;

/* Collective. Its values are undefined. */
Mesh *mesh_create(size_t side);
void mesh_destroy(Mesh *mesh);

/* The least even side from `cells` upwards that transforms quickly. */
size_t mesh_quick_side(size_t cells);

/* Collective. Mode k becomes the sum of value(x) exp(-2 pi i k.x / side). */
void mesh_forward(Mesh *mesh);

/* Collective. Value x becomes the sum of mode(k) exp(2 pi i k.x / side), so that both together multiply by
 * side^3. The results of neither depend on the number of ranks or threads. */
void mesh_backward(Mesh *mesh);

/* The cells (x, y, 0 .. side). */
static inline float *mesh_cells(const Mesh *mesh, size_t x, size_t y)
{
    return mesh->values + ((x - mesh->slab.first) * mesh->side + y) * mesh->row;
}

/* The modes (x, y, 0 .. modes). */
static inline float complex *mesh_modes(const Mesh *mesh, size_t x, size_t y)
{
    return (float complex *)mesh_cells(mesh, y, x);
}

/* The waves across the cube of the mode with this index along an axis, up to side / 2. */
static inline int64_t mesh_waves(const Mesh *mesh, size_t index)
{
    return (int64_t)index - (2 * index > mesh->side ? (int64_t)mesh->side : 0);
}

static inline Span mesh_slab_of(const Mesh *mesh, size_t rank)
{
    const size_t first = rank * mesh->thickness, end = first + mesh->thickness;
    return (Span){first < mesh->side ? first : mesh->side, end < mesh->side ? end : mesh->side};
}
