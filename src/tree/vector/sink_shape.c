/* The sphere of a sink: about the middle of its bodies' box, or for a large one about their mean, where
 * errors cancel best. */
#include <math.h>

#include "tree/vector/walker.h"

ALWAYS_INLINE vfloat lower_limit(const Batch *batch, size_t first, size_t end, vfloat limit)
{
    return choose(first_lanes(end - first), minimum(limit, load(batch->limit + first)), limit);
}

ALWAYS_INLINE void centre_on_box(const Batch *batch, Sink *restrict sink)
{
    const Span span = sink->span;
    vfloat low[3] = {0}, high[3] = {0}, limit = splat(INFINITY), offset[3];
    for (size_t i = span.first; i < span.end; i += LANES) {
        load_sink_offsets(batch, i, span.end, sink->centre, offset);
        for (int k = 0; k < 3; k++) {
            low[k] = minimum(low[k], offset[k]);
            high[k] = maximum(high[k], offset[k]);
        }
        limit = lower_limit(batch, i, span.end, limit);
    }
    const float4 below = greatest_of_each(-low[0], -low[1], -low[2], -limit);
    const float4 above = greatest_of_each(high[0], high[1], high[2], high[2]), width = above + below;
    sink->limit = -below[3];
    sink->widest_axis = (width[0] < larger(width[1], width[2])) * (1 + (width[2] > width[1]));
    for (int k = 0; k < 3; k++)
        sink->centre[k] += 0.5F * (above[k] - below[k]);
}

ALWAYS_INLINE void centre_on_mean(const Batch *batch, Sink *restrict sink)
{
    const Span span = sink->span;
    vdouble sum[3] = {0};
    vfloat limit = splat(INFINITY), rest[3];
    size_t i = span.first;
    for (; i + LANES < span.end; i += LANES) {
        for (int k = 0; k < 3; k++)
            sum[k] += (load_doubles(batch->position[k] + i) - sink->centre[k]) +
                      (load_doubles(batch->position[k] + i + DOUBLE_LANES) - sink->centre[k]);
        limit = minimum(limit, load(batch->limit + i));
    }
    load_sink_offsets(batch, i, span.end, sink->centre, rest);
    for (int k = 0; k < 3; k++)
        rest[k] += narrow(sum[k], (vdouble){0});
    const float4 mean = sum_each(rest[0], rest[1], rest[2], rest[2]) / (float)(span.end - span.first);
    sink->limit = -greatest_lane(-lower_limit(batch, i, span.end, limit));
    for (int k = 0; k < 3; k++)
        sink->centre[k] += mean[k];
}

ALWAYS_INLINE vdouble distance2_from(const Batch *batch, size_t first, const double centre[3])
{
    const vdouble x = load_doubles(batch->position[0] + first) - centre[0],
                  y = load_doubles(batch->position[1] + first) - centre[1],
                  z = load_doubles(batch->position[2] + first) - centre[2];
    return x * x + y * y + z * z;
}

ALWAYS_INLINE float radius_of(const Batch *batch, const Sink *sink)
{
    vfloat farthest2 = {0}, distance2 = {0};
    size_t i = sink->span.first;
    for (; i < sink->span.end; i += LANES) {
        farthest2 = maximum(farthest2, distance2);
        distance2 = narrow(distance2_from(batch, i, sink->centre),
                           distance2_from(batch, i + DOUBLE_LANES, sink->centre));
    }
    return sqrtf(
        greatest_lane(maximum(farthest2, where(first_lanes(sink->span.end + LANES - i), distance2))));
}

void FOR_ISA(measure_sinks)(const Batch *batch, const Method *method, Sink *restrict sinks, size_t count)
{
    for (Sink *sink = sinks; sink < sinks + count; sink++) {
        for (int k = 0; k < 3; k++)
            sink->centre[k] = batch->position[k][sink->span.first];
        if (sink->span.end - sink->span.first > LARGE_SINK)
            centre_on_mean(batch, sink);
        else
            centre_on_box(batch, sink);
    }
    for (Sink *sink = sinks; sink < sinks + count; sink++) {
        sink->radius = radius_of(batch, sink);
        set_sink_limits(sink, sink->span.end - sink->span.first, method);
    }
}

#define SWAP(array, i, j)                             \
    do {                                              \
        const __typeof__(*(array)) held = (array)[i]; \
        (array)[i] = (array)[j];                      \
        (array)[j] = held;                            \
    } while (0)

size_t FOR_ISA(part_leaf)(const Batch *batch, const Sink *sink)
{
    size_t middle = sink->span.first;
    for (size_t i = middle; i < sink->span.end; i++) {
        if (batch->position[sink->widest_axis][i] >= sink->centre[sink->widest_axis])
            continue;
        for (int k = 0; k < 3; k++)
            SWAP(batch->position[k], i, middle);
        SWAP(batch->limit, i, middle);
        SWAP(batch->body, i, middle);
        middle++;
    }
    return middle + (middle == sink->span.first) - (middle == sink->span.end);
}
