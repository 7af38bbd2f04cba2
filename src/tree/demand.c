#include "tree/demand.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "core/memory.h"

enum { BOXES = 32 };

static double falloff_below(const Sinks *sinks, const Method *method, Span span, Coarse usual,
                            const double anchor[3])
{
    double least = FLT_MAX;
    for (size_t s = span.first; s < span.end; s++) {
        const uint32_t i = sinks->index[s];
        if (sinks->force_scale[i] >= usual)
            continue;
        double distance2 = 0;
        for (int k = 0; k < 3; k++) {
            const double offset = sinks->bodies->position[k][i] * method->length_scale - anchor[k];
            distance2 += offset * offset;
        }
        least = fmin(least, error_limit(method, sinks->force_scale[i]) * distance2);
    }
    return least;
}

static DemandBox describe(const Sinks *sinks, const Method *method, SinkRun run)
{
    const size_t count = run.span.end - run.span.first;
    const uint32_t *index = sinks->index + run.span.first;
    DemandBox box = {.softening = (float)(run.softening * method->length_scale)};
    for (int k = 0; k < 3; k++) {
        const double *position = sinks->bodies->position[k];
        double low = INFINITY, high = -INFINITY;
#pragma omp simd reduction(min : low) reduction(max : high)
        for (size_t s = 0; s < count; s++) {
            const double x = position[index[s]];
            low = x < low ? x : low;
            high = x > high ? x : high;
        }
        box.low[k] = low * method->length_scale;
        box.high[k] = high * method->length_scale;
        box.anchor[k] = position[index[count / 2]] * method->length_scale;
    }
    Coarse least = UINT16_MAX;
    uint64_t sum = 0;
    for (size_t s = 0; s < count; s++) {
        const Coarse scale = sinks->force_scale[index[s]];
        least = scale < least ? scale : least;
        sum += scale;
    }
    /* The bits of a float are nearly its logarithm, so this is about half the geometric mean. */
    const Coarse usual = coarse_from(coarse_value((Coarse)(count ? sum / count : 0)) / 2);
    box.least = error_limit(method, least);
    box.usual = error_limit(method, usual);
    if (box.least < box.usual / 4)
        box.falloff = (float)falloff_below(sinks, method, run.span, usual, box.anchor);
    return box;
}

DemandBox *demand_describe(const Sinks *sinks, const Method *method, size_t *count)
{
    SinkRun *runs = sinks_divide(sinks, sinks->count * 3 / (2 * BOXES), count);
    DemandBox *boxes = memory_allocate(*count, sizeof *boxes);
#pragma omp parallel for schedule(dynamic) if (sinks->count > THREADS_WORTHWHILE)
    for (size_t r = 0; r < *count; r++)
        boxes[r] = describe(sinks, method, runs[r]);
    free(runs);
    return boxes;
}

Demand demand_from(const DemandBox *boxes, size_t count)
{
    double *doubles = memory_allocate(9 * count, sizeof *doubles);
    float *floats = memory_allocate(4 * count, sizeof *floats);
    Demand demand = {.count = count,
                     .least = floats,
                     .usual = floats + count,
                     .falloff = floats + 2 * count,
                     .softening = floats + 3 * count};
    for (size_t k = 0; k < 3; k++) {
        demand.low[k] = doubles + k * count;
        demand.high[k] = doubles + (3 + k) * count;
        demand.anchor[k] = doubles + (6 + k) * count;
    }
    for (size_t b = 0; b < count; b++) {
        for (int k = 0; k < 3; k++) {
            demand.low[k][b] = boxes[b].low[k];
            demand.high[k][b] = boxes[b].high[k];
            demand.anchor[k][b] = boxes[b].anchor[k];
        }
        demand.least[b] = boxes[b].least;
        demand.usual[b] = boxes[b].usual;
        demand.falloff[b] = boxes[b].falloff;
        demand.softening[b] = boxes[b].softening;
    }
    return demand;
}

void demand_free(Demand *demand)
{
    free(demand->low[0]);
    free(demand->least);
}
