/* Which copy of a rank's bodies is up to date: the host's, the GPU's, or both.
 * No function but the first is collective. */
#pragma once

#include "gpu/gpu.h"

typedef struct {
    Gpu *gpu; /* NULL on the CPU */
    Replica *replica;
    Bodies *bodies;
    KdHeap *heap;
    const double *softening;
    int order;

    bool uploaded; /* the GPU's copy is up to date */
    bool ahead;    /* and the host's is not */
    bool moving;   /* leapfrog steps may be taken on the GPU */
} Residence;

/* The GPU that the settings ask for, or NULL for the CPU or on an error. Under `auto`, either all ranks have
 * one or none does, since they are given equal work. */
Gpu *residence_choose_gpu(Device wanted, Error *error);

/* The caller has filled in the first group of members, but for the replica. */
void residence_start(Residence *residence);
void residence_stop(Residence *residence);

/* Lets the GPU read the bodies. If they have to be uploaded, they are first put in their groups. */
void residence_upload(Residence *residence);

/* Lets it change them. */
Replica *residence_replica(Residence *residence);

/* Lets the host read the bodies. */
void residence_fetch(Residence *residence);

/* Lets the host change them. */
void residence_release(Residence *residence);
