/* A batch that holds a body whose forces cancel can cost fifty times the mean, and would keep one warp busy
 * long after the others had finished. So once the batches run out, busy warps offer their largest pending
 * parts to the idle ones. An offer carries all that its part inherits, so it changes no bit of the results.
 *
 * Each job has a ticket: the batches first, and then the offers. Only running warps hold tickets, so none
 * ever waits for a block that is not resident. */
#pragma once

#include "gpu/order/walker.cuh"

namespace
{

/* The frame's undecided sources follow it. */
struct alignas(128) Offer {
    Part part;
    Frame frame;
    unsigned maker; /* its block */
};

template <class T> DEVICE_INLINE T read_afresh(const T *shared) { return *(const volatile T *)shared; }

template <class T> DEVICE_INLINE T from_first_lane(T value) { return __shfl_sync(ALL_LANES, value, 0); }

template <class T> DEVICE_INLINE void copy_together(T *to, const T *from, unsigned count)
{
#pragma unroll 2
    for (unsigned n = lane(); n < count * sizeof(T) / sizeof(uint32_t); n += WARP)
        ((uint32_t *)to)[n] = ((const uint32_t *)from)[n];
}

DEVICE_INLINE bool is_work_wanted(const WalkTask &task)
{
    const Tally *tally = task.tally;
    return from_first_lane((int)(read_afresh(&tally->tickets) + task.tuning.spare_jobs >
                                 tally->batches + read_afresh(&tally->offers)) &
                           (int)(read_afresh(&tally->offer_space) < task.offer_room));
}

/* Returns false if there is no room for it. */
DEVICE_INLINE bool make_offer(const WalkTask &task, const Scratch *scratch, const Part *part)
{
    const Frame *frame = &scratch->frames[part->parent];
    const unsigned size = 1 + (unsigned)divide_up(frame->undecided_count * sizeof(uint32_t), sizeof(Offer));
    const unsigned place = from_first_lane(lane() == 0 ? atomicAdd(&task.tally->offer_space, size) : 0);
    if (place + size > task.offer_room)
        return false;
    Offer *offer = (Offer *)task.offers + place;
    copy_together(&offer->part, part, 1);
    copy_together(&offer->frame, frame, 1);
    copy_together((uint32_t *)(offer + 1), frame->undecided, frame->undecided_count);
    if (lane() == 0)
        offer->maker = blockIdx.x;
    __threadfence();
    __syncwarp();
    if (lane() == 0) {
        atomicAdd(&task.tally->jobs_done, ~0U);
        __threadfence();
        *(volatile unsigned *)&task.offer_places[atomicAdd(&task.tally->offers, 1U)] = place + 1;
    }
    return true;
}

/* Returns NULL once all jobs are done. Busy warps read the tally too, so thousands of idle ones must not
 * queue for it after every nap. */
DEVICE_INLINE const Offer *await_offer(const WalkTask &task, unsigned number)
{
    enum { NAP_NANOSECONDS = 1000, NAPS_A_LOOK = 8 };
    if (number >= task.offer_room)
        return NULL;
    for (unsigned naps = 0;; naps++, __nanosleep(NAP_NANOSECONDS)) {
        const unsigned place = from_first_lane(read_afresh(&task.offer_places[number]));
        if (place) {
            __threadfence();
            __syncwarp(); /* which, unlike a shuffle, orders the other lanes' reads after the first's */
            return (const Offer *)task.offers + place - 1;
        }
        if (naps % NAPS_A_LOOK == 0 &&
            from_first_lane(read_afresh(&task.tally->jobs_done)) == task.tally->batches)
            return NULL;
    }
}

/* Makes a batch or an offer the only pending part. Returns false if there will be no more. */
DEVICE_INLINE bool take_job(const WalkTask &task, Scratch *scratch)
{
    const unsigned ticket = from_first_lane(lane() == 0 ? atomicAdd(&task.tally->tickets, 1U) : 0);
    if (ticket < task.tally->batches) {
        if (lane() == 0)
            scratch->pending[0] = Part{task.batches[ticket], ALL_LANES, 0};
        return true;
    }
    const Offer *offer = await_offer(task, ticket - task.tally->batches);
    if (!offer)
        return false;
    Frame *frame = &scratch->frames[offer->part.parent];
    copy_together(&scratch->pending[0], &offer->part, 1);
    copy_together(frame, &offer->frame, 1);
    __syncwarp();
    if (lane() == 0) {
        frame->undecided = (const uint32_t *)(offer + 1);
        atomicAdd(&task.report->handovers, (unsigned long long)(offer->maker != blockIdx.x));
    }
    return true;
}

} // namespace
