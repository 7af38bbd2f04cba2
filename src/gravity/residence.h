/* Which copy of a rank's bodies is up to date: the host's, the GPU's, or both.
 * No function but the first is collective. */
#pragma once

#include "gpu/gpu.h"

typedef struct {
    Gpu *gpu; /* NULL on the CPU */
    Replica *replica;
    Bodies *bodies;
    KdHeap *heap;
    const GravitySettings *settings;
    int order;

    bool uploaded; /* the GPU's copy is up to date */
    bool ahead;    /* and the host's is not */
    bool moving;   /* leapfrog steps may be taken on the GPU */
    bool complete; /* the evaluation is over, so results that reach the host get the background's share */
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

/* Ends an evaluation whose results stay on the GPU. */
void residence_complete(Residence *residence);

/* Lets it take leapfrog steps, from the host's results of a request at this level. */
void residence_settle(Residence *residence, const Method *method, int level);

/* Lets the host read the bodies. */
void residence_fetch(Residence *residence);

/* Lets the host change them. */
void residence_release(Residence *residence);
