#include "tree/demand.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "core/memory.h"

/* About so many whole boxes, each of so many parts. */
enum { WHOLES = 16, PARTS = 16 };

/* A part is too large if its diagonal is this many times the spread of another rank's node within it. */
#define SWALLOWING 4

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

/* Promises no more than the least limit of its parts. */
static DemandBox enclose(const DemandBox *parts, size_t count)
{
    DemandBox whole = *parts;
    for (const DemandBox *part = parts; part < parts + count; part++) {
        for (int k = 0; k < 3; k++) {
            whole.low[k] = part->low[k] < whole.low[k] ? part->low[k] : whole.low[k];
            whole.high[k] = part->high[k] > whole.high[k] ? part->high[k] : whole.high[k];
        }
        whole.least = part->least < whole.least ? part->least : whole.least;
    }
    whole.falloff = 0;
    return whole;
}

/* Moves to the front the nodes that reach into the box and are far smaller than it, and counts them. */
static size_t find_swallowed(const DemandBox *box, const Node **nodes, size_t count)
{
    const double diagonal2 = box_diagonal2(box);
    size_t found = 0;
    for (size_t n = 0; n < count; n++) {
        const Node *node = nodes[n];
        const double spread2 = (double)node->spread * node->spread;
        if (box_gap2(box, node->centre) <= spread2 && SWALLOWING * SWALLOWING * spread2 < diagonal2) {
            nodes[n] = nodes[found];
            nodes[found++] = node;
        }
    }
    return found;
}

typedef struct {
    const Sinks *sinks;
    const Method *method;
    const Node **foreign;
    DemandBox *boxes;
    size_t count, capacity;
} Listing;

/* Sinks in a shell have boxes that hold the core, all of which would then be sent. So these are divided. */
static void list_part(Listing *list, SinkRun run, DemandBox box, size_t foreign_count)
{
    const size_t swallowed = find_swallowed(&box, list->foreign, foreign_count);
    if (!swallowed) {
        list->boxes = memory_reserve(list->boxes, &list->capacity, list->count + 1, sizeof box);
        list->boxes[list->count++] = box;
        return;
    }
    SinkRun halves[2] = {run, run};
    if (run.span.end - run.span.first > LEAF_SIZE)
        sinks_halve(list->sinks->index, run, halves);
    else
        halves[0].span.end = halves[1].span.first = (run.span.first + run.span.end) / 2;
    for (int side = 0; side < 2; side++)
        list_part(list, halves[side], describe(list->sinks, list->method, halves[side]), swallowed);
}

/* Of the largest run of sinks that one of so many boxes may hold. */
static size_t share_of(size_t sinks, size_t boxes) { return sinks * 3 / (2 * boxes); }

DemandBox demand_sample(const Sinks *sinks, const Method *method)
{
    size_t count;
    SinkRun *runs = sinks_divide(sinks, share_of(sinks->count, WHOLES), &count);
    const DemandBox box = describe(sinks, method, runs[count / 2]);
    free(runs);
    return box;
}

/* Halving is the same at any size, so each whole is a run of the parts. */
static void add_to_outline(Outline *outline, const Sinks *sinks, size_t total)
{
    size_t whole_count, count;
    SinkRun *wholes = sinks_divide(sinks, share_of(total, WHOLES), &whole_count),
            *runs = sinks_divide(sinks, share_of(total, WHOLES * PARTS), &count);
    const size_t first = outline->part_count;
    outline->wholes = memory_resize(outline->wholes, outline->whole_count, outline->whole_count + whole_count,
                                    sizeof *outline->wholes);
    for (size_t w = 0, end = 0; w < whole_count; w++) {
        while (end < count && runs[end].span.end <= wholes[w].span.end)
            end++;
        outline->wholes[outline->whole_count++] = (struct Whole){sinks, first + end};
    }
    outline->part_count += count;
    outline->runs = memory_resize(outline->runs, first, first + count, sizeof *runs);
    outline->parts = memory_resize(outline->parts, first, first + count, sizeof *outline->parts);
#pragma omp parallel for schedule(dynamic, 4) if (sinks->count > THREADS_WORTHWHILE)
    for (size_t p = 0; p < count; p++)
        outline->parts[first + p] = describe(sinks, outline->method, outline->runs[first + p] = runs[p]);
    free(runs);
    free(wholes);
}

Outline demand_outline(const Sinks *const *sets, size_t count, const Method *method)
{
    size_t total = 0;
    for (size_t s = 0; s < count; s++)
        total += sets[s]->count;
    Outline outline = {.method = method};
    for (size_t s = 0; s < count; s++)
        add_to_outline(&outline, sets[s], total);
    return outline;
}

void outline_free(Outline *outline)
{
    free(outline->parts);
    free(outline->runs);
    free(outline->wholes);
}

Demand demand_describe(const Outline *outline, const Node **foreign, size_t foreign_count)
{
    const size_t whole_count = outline->whole_count, part_count = outline->part_count;
    const SinkRun *runs = outline->runs;
    const DemandBox *parts = outline->parts;
    if (part_count) {
        const DemandBox all = enclose(parts, part_count);
        foreign_count = find_swallowed(&all, foreign, foreign_count);
    }
    Listing list = {.method = outline->method, foreign, .count = whole_count};
    list.boxes = memory_reserve(NULL, &list.capacity, whole_count + part_count, sizeof *parts);
    for (size_t w = 0, p = 0; w < whole_count; w++) {
        const size_t end = outline->wholes[w].end;
        list.sinks = outline->wholes[w].sinks;
        DemandBox whole = enclose(parts + p, end - p);
        whole.first_part = (uint32_t)list.count;
        for (const size_t swallowed = find_swallowed(&whole, foreign, foreign_count); p < end; p++)
            list_part(&list, runs[p], parts[p], swallowed);
        whole.part_count = (uint32_t)list.count - whole.first_part;
        list.boxes[w] = whole;
    }
    const Demand demand = demand_from(list.boxes, list.count, whole_count);
    free(list.boxes);
    return demand;
}

size_t demand_count_selected(const Demand *demand, const bool *marked)
{
    size_t count = demand->whole_count;
    for (size_t w = 0; w < demand->whole_count; w++)
        count += marked[w] ? demand->boxes[w].part_count : 0;
    return count;
}

void demand_select(const Demand *demand, const bool *marked, DemandBox *boxes)
{
    size_t next = demand->whole_count;
    for (size_t w = 0; w < demand->whole_count; next += boxes[w++].part_count) {
        const DemandBox *whole = &demand->boxes[w];
        boxes[w] = *whole;
        boxes[w].first_part = (uint32_t)next;
        boxes[w].part_count = marked[w] ? whole->part_count : 0;
        memcpy(boxes + next, demand->boxes + whole->first_part, boxes[w].part_count * sizeof *boxes);
    }
}

Demand demand_from(const DemandBox *boxes, size_t count, size_t whole_count)
{
    double *doubles = memory_allocate(9 * count, sizeof *doubles);
    float *floats = memory_allocate(4 * count, sizeof *floats);
    Demand demand = {.boxes = memcpy(memory_allocate(count, sizeof *boxes), boxes, count * sizeof *boxes),
                     .whole_count = whole_count,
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
    free(demand->boxes);
    free(demand->low[0]);
    free(demand->least);
}
