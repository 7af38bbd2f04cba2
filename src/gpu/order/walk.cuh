/* The walk of tree/vector/walk.c, with a warp in place of a thread and its vectors. Warps take batches of
 * sinks, start each from the roots, and halve it depth first. A batch's results depend on nothing but the
 * batch, so neither the order in which they are taken nor the size of the device changes a bit. */
#pragma once

#include "gpu/order/far_field.cuh"
#include "gpu/order/near_field.cuh"
#include "gpu/order/sharing.cuh"

namespace
{

/* Warps on each multiprocessor. They share 65536 registers; these are the most that spill none. */
enum { RESIDENT_WARPS = ORDER == 4 && !SHORT_RANGE ? 16 : ORDER <= 5 ? 12 : 8 };

/* A sphere about the middle of the bodies' box or, for a large sink, their mean. It is left in
 * the workspace. */
DEVICE_INLINE void measure_sink(const WalkTask &task, const Part &part)
{
    const Span span = part.run.span;
    const size_t own_first = has_own_lane(part.lanes) ? span.first + lane() : span.end;
    const unsigned bodies = body_count(part);
    Sink sink = {};
    const uint32_t origin = task.sinks[span.first + __ffs((int)part.lanes) - 1];
    for (int k = 0; k < 3; k++)
        sink.centre[k] = task.bodies.position[k][origin] * task.method.length_scale;
    float sum[3] = {}, below[3] = {}, above[3] = {}, offset[3], widest = -1, farthest2 = 0;
    int least = UINT16_MAX;
#pragma unroll 2
    for (size_t s = own_first; s < span.end; s += WARP) {
        body_offset(task, task.sinks[s], sink.centre, offset);
        least = min(least, (int)task.bodies.force_scale[task.sinks[s]]);
        for (int k = 0; k < 3; k++) {
            sum[k] += offset[k];
            below[k] = maximum(below[k], -offset[k]);
            above[k] = maximum(above[k], offset[k]);
        }
    }
#pragma unroll
    for (int k = 0; k < 3; k++) {
        const float low = warp_greatest(below[k]), high = warp_greatest(above[k]);
        sink.centre[k] += bodies > LARGE_SINK ? warp_sum(sum[k]) / (float)bodies : 0.5F * (high - low);
        sink.widest_axis = high + low > widest ? k : sink.widest_axis;
        widest = maximum(widest, high + low);
    }
#pragma unroll 2
    for (size_t s = own_first; s < span.end; s += WARP) {
        body_offset(task, task.sinks[s], sink.centre, offset);
        farthest2 = maximum(farthest2, norm2(offset[0], offset[1], offset[2]));
    }
    sink.radius = sqrtf(warp_greatest(farthest2));
    sink.limit = error_limit(&task.method, (Coarse)-warp_greatest(-least));
    sink.softening = (float)(part.run.softening * task.method.length_scale);
    set_sink_limits(&sink, bodies, &task.method);
    if (lane() == 0)
        workspace().sink = sink;
    count_steps(STEP_SINK, 1);
    __syncwarp();
}

/* The frame of the sink at hand, before it has taken anything itself. */
DEVICE_INLINE void inherit(const Frame *parent, Frame *frame)
{
    __syncwarp();
    if (lane() == 0) {
        float from[LOCAL_STRIDE], to[LOCAL_STRIDE] = {};
        if (parent->has_local) {
            load_quads<LOCAL_STRIDE>(parent->local, from);
            inherit_local(&parent->sink, from, &workspace().sink, to);
        }
        store_quads<LOCAL_STRIDE>(frame->local, to);
        frame->sink = workspace().sink;
        frame->undecided = parent->undecided;
        frame->undecided_count = parent->undecided_count;
        frame->kept_end = parent->kept_end;
        frame->cost = parent->cost;
        frame->has_local = parent->has_local;
    }
    __syncwarp();
}

DEVICE_INLINE float own_mass(const WalkTask &task, uint32_t body)
{
    return task.foreign ? 0 : (float)(task.bodies.mass[body] * task.method.mass_scale);
}

/* Adds the far field to a body's near field, and stores them. */
DEVICE_INLINE void deliver(const WalkTask &task, const Frame *frame, uint32_t body, const Receiver &near,
                           float cost)
{
    float field[FIELD_SIZE] = {};
    if (frame->has_local) {
        const float offset[3] = {near.x, near.y, near.z};
        float local[LOCAL_STRIDE];
        load_quads<LOCAL_STRIDE>(frame->local, local);
        local_field(&workspace().sink, local, offset, field);
    }
    if (near.coincident != near.mass)
        field[POTENTIAL] +=
            (float)coincident_potential(near.coincident, near.mass, workspace().sink.softening);
    const float4 old = task.foreign ? task.bodies.field[body] : float4{};
    task.bodies.field[body] = float4{old.x + (near.field[0] + field[0]), old.y + (near.field[1] + field[1]),
                                     old.z + (near.field[2] + field[2]), old.w + (near.field[3] + field[3])};
    task.bodies.cost[body] = (task.foreign ? task.bodies.cost[body] : BODY_COST) + cost;
}

/* Of at most a warp of bodies. Returns false if the part is too wide, and must be divided. */
DEVICE_INLINE bool finish_leaf(const WalkTask &task, const Frame *frame, size_t first, unsigned lanes)
{
    NearLists &lists = workspace().near;
    const Sink &sink = workspace().sink;
    const unsigned bodies = __popc(lanes);
    if (has_own_lane(lanes)) {
        float offset[3];
        const uint32_t body = lists.body[rank_among(lanes)] = task.sinks[first + lane()];
        body_offset(task, body, sink.centre, offset);
        lists.offset[rank_among(lanes)] = float4{offset[0], offset[1], offset[2], own_mass(task, body)};
    }
    __syncwarp();
    const unsigned width_bits = WARP - __clz(((int)bodies - 1) | (LEAST_WIDTH - 1)), width = 1U << width_bits;
    const unsigned slot = min(lane() & (width - 1), bodies - 1);
    const float4 at = lists.offset[slot];
    Receiver near = {at.x, at.y, at.z, at.w, width, lane() >> width_bits, (unsigned)WARP >> width_bits,
                     {},   {},   0,    0};
    const bool divisible = bodies > 1 && sink.radius > 0;
    float cost = frame->cost;
    if (!sum_near_field(task, frame, bodies, divisible, &near, &cost))
        return false;
    for (float &component : near.field)
        component = warp_sum(component, width);
    near.coincident = warp_sum(near.coincident, width);
    if (divisible && sink.softening < sink.blur && lanes_where(near.coincident > near.mass))
        return false; /* they may coincide only by rounding */
    if (lane() < bodies)
        deliver(task, frame, lists.body[slot], near, cost);
    return true;
}

/* Other ranks' trees often need nothing but the expansion of a large sink, which then ends a warp at
 * a time. */
DEVICE_INLINE bool finish_part(const WalkTask &task, const Frame *frame, const Part &part)
{
    const Span span = part.run.span;
    if (body_count(part) > task.tuning.sink_leaf && frame->undecided_count > 0)
        return false;
    for (size_t first = span.first; first < span.end; first += WARP) {
        if (!finish_leaf(task, frame, first, part.lanes & lanes_where(first + lane() < span.end)))
            return false;
        __syncwarp();
    }
    return true;
}

/* Bodies within a leaf are in no order, so one that must be divided is parted at its centre.
 * Returns the lanes of one side, which are neither none nor all. */
DEVICE_INLINE unsigned part_leaf(const WalkTask &task, Span span, unsigned lanes)
{
    const Sink &sink = workspace().sink;
    float offset[3] = {};
    if (has_own_lane(lanes))
        body_offset(task, task.sinks[span.first + lane()], sink.centre, offset);
    const unsigned side = lanes_where(along(offset, sink.widest_axis) < 0);
    return side && side != lanes ? side : lanes & -lanes;
}

/* Replaces a part by its halves, so that the first is taken next. */
DEVICE_INLINE void push_halves(const WalkTask &task, Part part, Part *top)
{
    Part first = part, second = part;
    if (span_length(part.run.span) > task.tuning.sink_leaf) {
        SinkRun halves[2];
        sinks_halve(task.sinks, part.run, halves);
        first.run = halves[0];
        second.run = halves[1];
    } else {
        const unsigned lanes = part.lanes & lanes_where(lane() < span_length(part.run.span));
        first.lanes = part_leaf(task, part.run.span, lanes);
        second.lanes = lanes ^ first.lanes;
    }
    __syncwarp();
    if (lane() == 0) {
        top[0] = second;
        top[1] = first;
    }
}

/* Expansions are made every few levels, counted up from the leaves, and for the batch as a whole. */
DEVICE_INLINE bool has_own_frame(const WalkTask &task, const Part &part)
{
    const unsigned leaves = (body_count(part) - 1) / task.tuning.sink_leaf;
    return leaves == 0 || (!task.method.barnes_hut &&
                           (part.parent == 0 || (WARP - __clz((int)leaves)) % task.tuning.levels == 0));
}

DEVICE_INLINE void do_job(const WalkTask &task, Scratch *scratch)
{
    int &oldest = workspace().oldest_part; /* since the registers are full */
    oldest = 0;
    for (int pending = 1;;) {
        __syncwarp();
        const int first = oldest;
        if (pending == first)
            return;
        if (pending > first + 1 && is_work_wanted(task) &&
            make_offer(task, scratch, &scratch->pending[first]))
            oldest = first + 1;
        Part *part = &scratch->pending[--pending];
        int parent = part->parent;
        if (has_own_frame(task, *part)) {
            Frame *frame = &scratch->frames[++parent];
            measure_sink(task, *part);
            const unsigned bodies = body_count(*part);
            for (bool sifts = bodies > FEW_BODIES && !task.method.barnes_hut;; sifts = false) {
                inherit(frame - 1, frame);
                if (!sifts || sift_far(task, frame, bodies, (uint32_t *)(scratch + 1)))
                    break;
            }
            __syncwarp();
            if (finish_part(task, frame, *part))
                continue;
        }
        push_halves(task, Part{part->run, part->lanes, parent}, part);
        pending += 2;
    }
}

__global__ void __launch_bounds__(WARP, RESIDENT_WARPS) walk_kernel(WalkTask task)
{
    Scratch *scratch = (Scratch *)(task.scratch + (size_t)blockIdx.x * task.scratch_bytes);
    if (lane() == 0) {
        Frame *everything = &scratch->frames[0];
        everything->undecided = task.sources.roots;
        everything->undecided_count = (uint32_t)task.sources.root_count;
        everything->kept_end = 0;
        everything->cost = 0;
        everything->has_local = false;
    }
    while (take_job(task, scratch)) {
        if (lane() < STEP_KINDS)
            workspace().steps[lane()] = 0;
        do_job(task, scratch);
        __syncwarp();
        if (lane() < STEP_KINDS)
            atomicAdd(&task.report->steps[lane()], (unsigned long long)workspace().steps[lane()]);
        /* With a branch here, nvcc would suspect every vote and shuffle of the walk of divergence. */
        atomicAdd(&task.tally->jobs_done, (unsigned)(lane() == 0));
    }
}

void walk(WalkTask task, WalkBlocks *blocks)
{
    enum { OFFER_ROOM_A_WARP = 64, FEWEST_SINKS_A_WARP = 8, LEFT_FREE_ONE_IN = 32 };
    int device, multiprocessors, resident;
    CHECK(cudaGetDevice(&device));
    CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, walk_kernel, WARP, sizeof(Workspace)));
    const size_t places = (size_t)multiprocessors * (size_t)(resident > 0 ? resident : 1),
                 fitting = places - (task.accompanied ? places / LEFT_FREE_ONE_IN : 0),
                 useful = divide_up(task.sink_count, FEWEST_SINKS_A_WARP);
    const size_t warps = fitting < useful ? fitting : useful;
    task.scratch_bytes =
        (unsigned)divide_up(sizeof(Scratch) + task.tuning.kept_room * sizeof(uint32_t), 128) * 128;
    task.scratch = reserve<char>(&blocks->scratch, warps * task.scratch_bytes);
    task.offer_room = (unsigned)warps * OFFER_ROOM_A_WARP;
    task.offers = reserve<Offer>(&blocks->offers, task.offer_room);
    task.offer_places = zeroed<unsigned>(&blocks->offer_places, task.offer_room);
    launch(walk_kernel, warps, WARP, sizeof(Workspace), task);
}

} // namespace
