/* Exact sums over the bodies of all ranks. Each rank adds its own sources to everyone's targets,
 * a bounded number at a time. The bodies must be in the heap's groups. */
#pragma once

#include "gravity/residence.h"
#include "tree/kdheap.h"

typedef struct {
    real acceleration[3], potential;
    real pull; /* the summed sizes of the contributions to the acceleration */
} ExactForce;

typedef struct {
    const GravitySettings *settings;
    const Kernels *kernels;
    const KdHeap *heap;
    Bodies *bodies;
    Residence *residence; /* where there is a GPU, its copy must be up to date; in a box, the host's too */
    EwaldSplit ewald;     /* of a periodic box */
} Direct;

/* Collective. The forces on index[0 .. count) of this rank's bodies or of copies of them; without an index,
 * on the first `count`. */
void FOR_REAL(direct_sample)(const Direct *direct, const Bodies *targets, const uint32_t *index, size_t count,
                             ExactForce *forces);

/* Collective. The same, stored as the bodies' results. */
void direct_compute_double(const Direct *direct, const uint32_t *index, size_t count);
void direct_compute_quad(const Direct *direct, const uint32_t *index, size_t count);
