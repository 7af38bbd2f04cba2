#include "gravity/residence.h"

#include <stdlib.h>

#include "core/memory.h"
#include "gravity/background.h"
#include "mpi/comm.h"

static size_t place_on_node(void)
{
    uint64_t *present = memory_zeroed((size_t)comm_size(), sizeof *present), place = 0;
    present[comm_rank()] = 1;
    comm_node_sum_counts(present, (size_t)comm_size());
    for (int rank = 0; rank < comm_rank(); rank++)
        place += present[rank];
    free(present);
    return place;
}

Gpu *residence_choose_gpu(Device wanted, Error *error)
{
    if (wanted == DEVICE_CPU)
        return NULL;
    Gpu *gpu = gpu_open(place_on_node(), wanted == DEVICE_GPU, error);
    return comm_total(gpu == NULL) == 0 ? gpu : NULL;
}

void residence_start(Residence *residence)
{
    if (residence->gpu)
        residence->replica = residence->gpu->create(residence->bodies, residence->heap, residence->settings);
}

void residence_stop(Residence *residence)
{
    if (residence->gpu)
        residence->gpu->destroy(residence->replica);
}

static bool is_in_order(const uint32_t *index, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (index[i] != i)
            return false;
    return true;
}

void residence_upload(Residence *residence)
{
    if (residence->uploaded)
        return;
    kdheap_adopt(residence->heap, residence->bodies, residence->settings->softening, residence->order);
    if (!is_in_order(residence->heap->index, residence->bodies->count))
        bodies_permute(residence->bodies, residence->heap->index);
    residence->gpu->upload(residence->replica, residence->moving);
    residence->uploaded = true;
}

Replica *residence_replica(Residence *residence)
{
    residence_upload(residence);
    residence->ahead = true;
    return residence->replica;
}

void residence_complete(Residence *residence)
{
    residence->complete = true;
    residence->ahead |=
        residence->settings->background.count > 0; /* a check may have fetched them without it */
}

void residence_settle(Residence *residence, const Method *method, int level)
{
    residence_release(residence);
    background_add(residence->settings, residence->bodies, NULL, residence->bodies->count, -1);
    residence->moving = residence->complete = true;
    residence->gpu->upload_results(residence_replica(residence), method);
    residence->gpu->select(residence->replica, level);
}

void residence_fetch(Residence *residence)
{
    if (!residence->ahead)
        return;
    residence->gpu->fetch(residence->replica);
    if (residence->complete)
        background_add(residence->settings, residence->bodies, NULL, residence->bodies->count, 1);
    residence->ahead = false;
}

void residence_release(Residence *residence)
{
    residence_fetch(residence);
    residence->uploaded = false;
}
