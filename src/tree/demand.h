/* What a rank's sinks need of other ranks' trees, as a few boxes and their parts. Everything is in the
 * solver's units. */
#pragma once

#include "core/box.h"
#include "tree/sinks.h"

/* One escaper would give its whole box a limit so small that other ranks had to send everything.
 * So a box also promises, of each sink whose limit is below `usual`, that its limit is at least
 * falloff / (its distance from the anchor)^2: far bodies are only ever far from a source. */
typedef struct {
    double low[3], high[3], anchor[3];
    float least, usual, falloff;
    float softening;
    uint32_t first_part, part_count; /* smaller boxes that hold the same sinks, if any */
} DemandBox;

static inline double box_gap2(const DemandBox *box, const double point[3])
{
    return gap2_from(box->low, box->high, point);
}

static inline double box_diagonal2(const DemandBox *box)
{
    double sum = 0;
    for (int k = 0; k < 3; k++)
        sum += (box->high[k] - box->low[k]) * (box->high[k] - box->low[k]);
    return sum;
}

/* One box of typical sinks. There must be some. */
DemandBox demand_sample(const Sinks *sinks, const Method *method);

/* A list of boxes, the whole ones and then their parts. They are also held as columns, for vector tests. */
typedef struct {
    DemandBox *boxes;
    size_t whole_count;
    double *low[3], *high[3], *anchor[3];
    float *least, *usual, *falloff, *softening;
} Demand;

/* The sinks in runs, before it is known what their boxes must keep clear of. */
typedef struct {
    const Method *method;
    struct Whole {
        const Sinks *sinks;
        size_t end; /* of its parts */
    } * wholes;
    SinkRun *runs;
    DemandBox *parts; /* of the runs */
    size_t whole_count, part_count;
} Outline;

Outline demand_outline(const Sinks *const *sets, size_t count, const Method *method);
void outline_free(Outline *outline);

/* The boxes keep clear of the `foreign` nodes, which are left in another order. */
Demand demand_describe(const Outline *outline, const Node **foreign, size_t foreign_count);

Demand demand_from(const DemandBox *boxes, size_t count, size_t whole_count);
void demand_free(Demand *demand);

/* Lists all the whole boxes, but the parts of the marked ones only. */
size_t demand_count_selected(const Demand *demand, const bool *marked);
void demand_select(const Demand *demand, const bool *marked, DemandBox *boxes);
