/* A one-sided dual-tree walk. Sinks are halved recursively; each takes what it can into a local expansion
 * and hands that on, with the sources that it left undecided. A leaf takes the rest body by body.
 *
 * Threads take batches of sinks, each of which starts from the roots. The batches do not depend on
 * the number of threads, so neither do the results. */
#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "tree/lane/images.h"
#include "tree/vector/entries.h"
#include "tree/vector/pairs.h"
#include "tree/vector/sift.h"

enum { SMALLEST_BATCH = 256, LARGEST_BATCH = 8192, BATCHES = 64 };
enum { DEPTH_LIMIT = 32 + LEAF_SIZE }; /* down the heap, and then a leaf one body at a time */

typedef struct {
    const Walk *walk;
    const Expansions *expansions;
    Sifter sifter;
    NodeList kept[DEPTH_LIMIT];
    PointList near;
    uint64_t interactions;
    bool foreign; /* the sources are another rank's or an image, and results add to those already there */

    /* The batch, in the solver's units. */
    double *position[3];
    float *limit;
    uint32_t *body;
} Walker;

/* What a sink passes to its parts. */
typedef struct {
    const Sink *sink;
    const Local *local; /* NULL while the far field is zero */
    const NodeList *undecided;
    float cost; /* for each body */
    int depth;
} Heritage;

/* Lanes past the end of the span are zero. */
ALWAYS_INLINE void load_sink_offsets(const Walker *walker, size_t first, size_t end, const double origin[3],
                                     vfloat offset[3])
{
    for (int k = 0; k < 3; k++)
        offset[k] = load_offsets(walker->position[k] + first, 1, origin[k]);
    if (__builtin_expect(end - first < LANES, 0))
        for (int k = 0; k < 3; k++)
            offset[k] = where(first_lanes(end - first), offset[k]);
}

/* A sphere about the middle of the bodies' box, or for a large sink about their mean, where errors cancel
 * best. */
static void measure_sink(const Walker *walker, Span span, float softening, Sink *restrict sink)
{
    *sink = (Sink){.span = span, .softening = softening};
    for (int k = 0; k < 3; k++)
        sink->centre[k] = walker->position[k][span.first];
    vfloat sum[3] = {0}, low[3] = {0}, high[3] = {0}, limit = splat(INFINITY), offset[3], farthest2 = {0};
    for (size_t i = span.first; i < span.end; i += LANES) {
        load_sink_offsets(walker, i, span.end, sink->centre, offset);
        for (int k = 0; k < 3; k++) {
            sum[k] += offset[k];
            low[k] = minimum(low[k], offset[k]);
            high[k] = maximum(high[k], offset[k]);
        }
        limit = choose(first_lanes(span.end - i), minimum(limit, load(walker->limit + i)), limit);
    }
    const float4 below = greatest_of_each(-low[0], -low[1], -low[2], -limit);
    const float4 above = greatest_of_each(high[0], high[1], high[2], high[2]), width = above + below;
    sink->limit = -below[3];
    sink->widest_axis = width[0] >= larger(width[1], width[2]) ? 0 : 1 + (width[2] > width[1]);
    const size_t count = span.end - span.first;
    const float4 centre =
        count > LARGE_SINK ? sum_each(sum[0], sum[1], sum[2], sum[2]) / (float)count : 0.5F * (above - below);
    for (int k = 0; k < 3; k++)
        sink->centre[k] += centre[k];
    for (size_t i = span.first; i < span.end; i += LANES) {
        load_sink_offsets(walker, i, span.end, sink->centre, offset);
        farthest2 = maximum(farthest2, norm2(offset[0], offset[1], offset[2]));
    }
    sink->radius = sqrtf(greatest_lane(farthest2));
    set_sink_limits(sink, count, walker->walk->method);
}

#define SWAP(array, i, j)                             \
    do {                                              \
        const __typeof__(*(array)) held = (array)[i]; \
        (array)[i] = (array)[j];                      \
        (array)[j] = held;                            \
    } while (0)

/* Bodies within a leaf are in no order, so one that must be split is first parted at its centre. */
static size_t part_leaf(const Walker *walker, const Sink *sink)
{
    size_t middle = sink->span.first;
    for (size_t i = middle; i < sink->span.end; i++) {
        if (walker->position[sink->widest_axis][i] >= sink->centre[sink->widest_axis])
            continue;
        for (int k = 0; k < 3; k++)
            SWAP(walker->position[k], i, middle);
        SWAP(walker->limit, i, middle);
        SWAP(walker->body, i, middle);
        middle++;
    }
    return middle + (middle == sink->span.first) - (middle == sink->span.end);
}

/* Acceleration and potential of up to a leaf of bodies. */
typedef struct {
    float field[4][LEAF_SIZE];
} Results;

static void evaluate_far_field(const Walker *walker, const Heritage *own, Span span, Results *results)
{
    for (size_t i = span.first; i < span.end; i += LANES) {
        vfloat offset[3], field[4] = {0};
        if (own->local) {
            load_sink_offsets(walker, i, span.end, own->sink->centre, offset);
            walker->expansions->l2p(own->sink, own->local, offset, field);
        }
        for (int k = 0; k < 4; k++)
            store(results->field[k] + (i - span.first), field[k]);
    }
}

static void deliver(Walker *walker, Span span, const Results *results, float cost)
{
    const Walk *walk = walker->walk;
    const Bodies *bodies = walk->sinks->bodies;
    const double unit = walk->method->acceleration_unit, potential_unit = -unit / walk->method->length_scale;
    double *const column[4] = {bodies->acceleration[0], bodies->acceleration[1], bodies->acceleration[2],
                               bodies->potential};
    const uint32_t *body = walker->body + span.first;
    const size_t count = span.end - span.first;
    const bool add = walker->foreign;
    for (int k = 0; k < FIELD_SIZE; k++) {
        const double factor = k == POTENTIAL ? potential_unit : unit;
        for (size_t s = 0; s < count; s++)
            column[k][body[s]] = (add ? column[k][body[s]] : 0) + results->field[k][s] * factor;
    }
    float *costs = walk->sinks->cost;
    cost += add ? 0 : BODY_COST;
    walker->interactions += count * (uint64_t)(int64_t)cost;
    for (size_t s = 0; costs && s < count; s++)
        costs[body[s]] = (add ? costs[body[s]] : 0) + cost;
}

static const PointList *load_leaves(Walker *walker, const Sink *sink, const NodeList *leaves)
{
    const Forest forest = *walker->walk->sources;
    const Method method = *walker->walk->method;
    const Sink own = *sink;
    PointList *list = &walker->near;
    Points *points = list->points =
        memory_reserve(list->points, &list->capacity, leaves->count * LEAF_VECTORS, sizeof(Points));
    for (const uint32_t *id = leaves->id, *end = id + leaves->count; id < end; id++)
        points += load_leaf(&forest, &method, &forest.nodes[*id], &own, points);
    list->count = (size_t)(points - list->points);
    return list;
}

static void prefetch_leaves(const Forest *forest, const NodeList *leaves)
{
    for (size_t n = 0; n < leaves->count; n++) {
        const size_t first = forest->nodes[leaves->id[n]].first;
        for (size_t i = first; i < first + LEAF_SIZE; i += 8) {
            for (int k = 0; k < 3; k++)
                __builtin_prefetch(forest->position[k] + i);
            __builtin_prefetch(forest->mass + i);
        }
    }
}

static bool sum_near_field(Walker *walker, const Sink *sink, SinkLeaf *leaf)
{
    const Sifter *sifter = &walker->sifter;
    const RangeSplit *split = split_of(sifter->method);
    const PairLaw law = {sifter->method->kernel, split,
                         split ? split_pair_tier(split, sifter->pair_reach) : 0};
    memset(leaf->field, 0, (leaf->count + leaf->count % 2) * sizeof leaf->field[0]);
    memset(leaf->coincident, 0, sizeof leaf->coincident);
    const PointList *close = load_leaves(walker, sink, &sifter->close_p2p);
    prefetch_leaves(sifter->forest, &sifter->distant_p2p);
    if (!FOR_ISA(add_close_pairs)(law, close, sink, leaf))
        return false;
    FOR_ISA(add_distant_pairs)(law, load_leaves(walker, sink, &sifter->distant_p2p), leaf);
    walker->expansions->m2p(sifter->forest, sifter->method, &sifter->m2p, sink, leaf);
    return true;
}

/* Returns false if the leaf is too wide: its lists grow long, or its float offsets blur a close pair. */
static bool finish_leaf(Walker *walker, const Heritage *own)
{
    const Sink *sink = own->sink;
    const Method *method = walker->walk->method;
    const bool divisible = sink->radius > 0;
    SinkLeaf leaf;
    leaf.count = sink->span.end - sink->span.first;
    for (size_t i = 0; i < leaf.count; i += LANES) {
        vfloat offset[3];
        load_sink_offsets(walker, sink->span.first + i, sink->span.end, sink->centre, offset);
        store(leaf.x + i, offset[0]);
        store(leaf.y + i, offset[1]);
        store(leaf.z + i, offset[2]);
    }
    const size_t budget = divisible && !method->barnes_hut ? NEAR_BUDGET : SIZE_MAX;
    const Sifter *sifter = &walker->sifter;
    if (!FOR_ISA(sift_near)(&walker->sifter, sink, &leaf, own->undecided, budget) ||
        !sum_near_field(walker, sink, &leaf))
        return false;

    Results results = {0};
    evaluate_far_field(walker, own, sink->span, &results);
    for (size_t i = 0; i < leaf.count; i++) {
        const vfloat *lanes = leaf.field[i];
        float4 field = sum_each(lanes[0], lanes[1], lanes[2], lanes[POTENTIAL]);
        const double mass = walker->walk->sinks->bodies->mass[walker->body[sink->span.first + i]];
        const float own_mass = walker->foreign ? 0 : (float)(mass * method->mass_scale);
        const float coincident = leaf.coincident[i];
        if (coincident > own_mass && sink->softening < sink->blur) /* perhaps only by rounding */
            return false;
        if (coincident != own_mass)
            field[POTENTIAL] += (float)coincident_potential(coincident, own_mass, sink->softening);
        for (int k = 0; k < 4; k++)
            results.field[k][i] += field[k];
    }
    const size_t pair_leaves = sifter->close_p2p.count + sifter->distant_p2p.count;
    deliver(walker, sink->span, &results,
            own->cost + walker->expansions->m2p_cost * (float)sifter->m2p.count +
                (float)(LEAF_SIZE * pair_leaves));
    return true;
}

/* Another rank's trees often need nothing but the expansion of a large sink. */
static void finish_far(Walker *walker, const Heritage *own)
{
    for (size_t first = own->sink->span.first, end = own->sink->span.end; first < end; first += LEAF_SIZE) {
        const Span span = {first, first + LEAF_SIZE < end ? first + LEAF_SIZE : end};
        Results results = {0};
        evaluate_far_field(walker, own, span, &results);
        deliver(walker, span, &results, own->cost);
    }
}

static void descend(Walker *walker, const SinkRun *run, const Heritage *parent)
{
    const Span span = run->span;
    const Expansions *expansions = walker->expansions;
    Sink sink;
    measure_sink(walker, span, parent->sink->softening, &sink);
    const size_t count = span.end - span.first;
    Heritage own = {&sink, NULL, parent->undecided, parent->cost, parent->depth + 1};
    Local local;
    if (parent->local) {
        expansions->l2l(parent->sink, parent->local, &sink, &local);
        own.local = &local;
    }
    if (count > FEW_BODIES && !walker->walk->method->barnes_hut) {
        Sifter *sifter = &walker->sifter;
        FOR_ISA(sift_far)(sifter, &sink, parent->undecided, &walker->kept[parent->depth]);
        own.undecided = &walker->kept[parent->depth];
        if (sifter->m2l.count || sifter->points.count) {
            if (!own.local)
                local = (Local){0};
            own.local = &local;
            expansions->add_to_local(sifter->forest, sifter->method, &sifter->m2l, &sifter->points, &sink,
                                     &local);
            own.cost += (expansions->m2l_cost * (float)sifter->m2l.count +
                         expansions->p2l_cost * (float)(LANES * sifter->points.count)) /
                        (float)count;
        }
    }
    if (walker->foreign && own.undecided->count == 0) {
        if (own.local)
            finish_far(walker, &own);
    } else if (count > LEAF_SIZE || !finish_leaf(walker, &own)) {
        SinkRun halves[2] = {*run, *run};
        if (count > LEAF_SIZE)
            sinks_halve(walker->body, *run, halves);
        else
            halves[0].span.end = halves[1].span.first = part_leaf(walker, &sink);
        descend(walker, &halves[0], &own);
        descend(walker, &halves[1], &own);
    }
}

/* For the first `count` bodies of the walker, whose positions it has. */
static void walk_from_roots(Walker *walker, SinkRun batch, size_t count)
{
    const Walk *walk = walker->walk;
    const Method method = *walk->method;
    for (size_t s = 0; s < count; s++)
        walker->limit[s] = error_limit(&method, walk->sinks->force_scale[walker->body[s]]);
    const NodeList roots = {.id = walk->sources->roots, .count = walk->sources->root_count};
    const Sink everything = {.softening = (float)(batch.softening * method.length_scale)};
    descend(walker, &(SinkRun){{0, count}, batch.node, batch.softening},
            &(Heritage){.sink = &everything, .undecided = &roots});
}

static void walk_image(Walker *walker, SinkRun batch, const int image[3])
{
    const Sinks *sinks = walker->walk->sinks;
    const Method *method = walker->walk->method;
    size_t count = 0;
    for (size_t s = batch.span.first; s < batch.span.end; s++) {
        const uint32_t i = walker->body[count] = sinks->index[s];
        double moved[3];
        for (int k = 0; k < 3; k++)
            walker->position[k][count] = moved[k] =
                sinks->bodies->position[k][i] * method->length_scale - image[k] * method->split.period;
        count += is_near_sources(&method->split, moved);
    }
    if (count)
        walk_from_roots(walker, batch, count);
}

/* After the batch itself, whose positions the walker still has. */
static void walk_images(Walker *walker, SinkRun batch)
{
    Images near[3];
    for (int k = 0; k < 3; k++) {
        const double *position = walker->position[k];
        double low = INFINITY, high = -INFINITY;
#pragma omp simd reduction(min : low) reduction(max : high)
        for (size_t s = 0; s < batch.span.end - batch.span.first; s++) {
            low = position[s] < low ? position[s] : low;
            high = position[s] > high ? position[s] : high;
        }
        near[k] = images_near(&walker->walk->method->split, k, low, high);
    }
    walker->foreign = true;
    for (int x = near[0].first; x <= near[0].last; x++)
        for (int y = near[1].first; y <= near[1].last; y++)
            for (int z = near[2].first; z <= near[2].last; z++)
                if (x || y || z)
                    walk_image(walker, batch, (int[]){x, y, z});
}

static void walk_batch(Walker *walker, SinkRun batch)
{
    const Sinks *sinks = walker->walk->sinks;
    const double length_scale = walker->walk->method->length_scale;
    const size_t count = batch.span.end - batch.span.first;
    memcpy(walker->body, sinks->index + batch.span.first, count * sizeof *walker->body);
    for (int k = 0; k < 3; k++)
        for (size_t s = 0; s < count; s++)
            walker->position[k][s] = sinks->bodies->position[k][walker->body[s]] * length_scale;
    walker->foreign = walker->walk->remote;
    walk_from_roots(walker, batch, count);
    if (walker->walk->method->split.period > 0)
        walk_images(walker, batch);
}

static Walker walker_create(const Walk *walk, size_t batch_size)
{
    Walker walker = {.walk = walk,
                     .expansions = FOR_ISA(expansions)[walk->method->order],
                     .sifter = {.forest = walk->sources, .method = walk->method},
                     .limit = memory_allocate(batch_size, sizeof(float)),
                     .body = memory_allocate(batch_size, sizeof(uint32_t))};
    for (int k = 0; k < 3; k++)
        walker.position[k] = memory_allocate(batch_size, sizeof(double));
    return walker;
}

static void walker_free(const Walker *walker)
{
    const Sifter *sifter = &walker->sifter;
    void *const blocks[] = {sifter->queue.id,       sifter->m2l.id,       sifter->m2p.id,
                            sifter->distant_p2p.id, sifter->close_p2p.id, sifter->wide_leaves.id,
                            sifter->points.points,  walker->near.points,  walker->limit,
                            walker->body,           walker->position[0],  walker->position[1],
                            walker->position[2]};
    for (size_t b = 0; b < sizeof blocks / sizeof *blocks; b++)
        free(blocks[b]);
    for (int depth = 0; depth < DEPTH_LIMIT; depth++)
        free(walker->kept[depth].id);
}

void FOR_ISA(walk)(const Walk *walk)
{
    const size_t batch_size =
        (size_t)fmin(fmax((double)walk->sinks->count / BATCHES, SMALLEST_BATCH), LARGEST_BATCH);
    size_t batch_count;
    SinkRun *batches = sinks_divide(walk->sinks, batch_size, &batch_count);
    const Span share = walk->percent.end ? walk->percent : (Span){0, 100};
#pragma omp parallel if (batch_count > 1)
    {
        const unsigned mode = flush_denormals();
        Walker walker = walker_create(walk, batch_size);
#pragma omp for schedule(dynamic) nowait
        for (size_t b = batch_count * share.first / 100; b < batch_count * share.end / 100; b++) {
            walk_batch(&walker, batches[b]);
            if (walk->poll && omp_get_thread_num() == 0)
                walk->poll(walk->context);
        }
#pragma omp atomic
        *walk->sinks->interactions += (double)walker.interactions;
        walker_free(&walker);
        restore_denormals(mode);
    }
    free(batches);
}
