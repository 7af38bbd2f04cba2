/* The end of a walk: a leaf of sinks takes its near field, adds the far one, and stores the results. */
#include <math.h>

#include "tree/vector/pairs.h"
#include "tree/vector/walker.h"

/* Acceleration and potential of up to a leaf of bodies. */
typedef struct {
    _Alignas(vfloat) float field[FIELD_SIZE][LEAF_SIZE];
} Results;

ALWAYS_INLINE void evaluate_far_field(const Walker *walker, const Heritage *own, size_t first, size_t end,
                                      vfloat field[FIELD_SIZE])
{
    for (int k = 0; k < FIELD_SIZE; k++)
        field[k] = splat(0);
    if (own->local) {
        vfloat offset[3];
        load_sink_offsets(&walker->batch, first, end, own->about->centre, offset);
        walker->expansions->l2p(own->about, own->local, offset, field);
    }
}

/* The bodies of a whole leaf ascend, since only parting reorders them. */
ALWAYS_INLINE bool is_consecutive(const uint32_t *body, size_t count)
{
    return count == LEAF_SIZE && body[LEAF_SIZE - 1] - body[0] == LEAF_SIZE - 1;
}

/* Without `body`, they are consecutive from `first`, and the loops become a few vector instructions. */
ALWAYS_INLINE void store_results(const Walker *walker, const uint32_t *body, size_t first, size_t count,
                                 const Results *restrict results, float cost)
{
    const Walk *walk = walker->walk;
    const Bodies *bodies = walk->sinks->bodies;
    const double unit = walk->method->acceleration_unit, potential_unit = -unit / walk->method->length_scale;
    double *const column[FIELD_SIZE] = {bodies->acceleration[0], bodies->acceleration[1],
                                        bodies->acceleration[2], bodies->potential};
    const bool add = walker->foreign;
    for (int k = 0; k < FIELD_SIZE; k++) {
        const double factor = k == POTENTIAL ? potential_unit : unit;
#pragma omp simd
        for (size_t s = 0; s < count; s++) {
            double *result = &column[k][body ? body[s] : first + s];
            *result = (add ? *result : 0) + results->field[k][s] * factor;
        }
    }
    float *costs = walk->sinks->cost;
    if (!costs)
        return;
#pragma omp simd
    for (size_t s = 0; s < count; s++) {
        float *total = &costs[body ? body[s] : first + s];
        *total = (add ? *total : 0) + cost;
    }
}

/* A store that misses the cache holds up all later ones. */
static void prefetch_results(const Walker *walker, Span span)
{
    const Bodies *bodies = walker->walk->sinks->bodies;
    for (size_t s = span.first; s < span.end; s += 7) {
        const uint32_t i = walker->batch.body[s];
        for (int k = 0; k < 3; k++)
            __builtin_prefetch(bodies->acceleration[k] + i, 1);
        __builtin_prefetch(bodies->potential + i, 1);
        __builtin_prefetch(bodies->mass + i);
    }
}

static void deliver(Walker *walker, Span span, const Results *results, float cost)
{
    const uint32_t *body = walker->batch.body + span.first;
    const size_t count = span.end - span.first;
    cost += walker->foreign ? 0 : BODY_COST;
    walker->interactions += count * (uint64_t)(int64_t)cost;
    if (is_consecutive(body, count))
        store_results(walker, NULL, body[0], LEAF_SIZE, results, cost);
    else
        store_results(walker, body, 0, count, results, cost);
}

void FOR_ISA(finish_far)(Walker *walker, const Sink *sink, const Heritage *own)
{
    for (size_t first = sink->span.first, end = sink->span.end; first < end; first += LEAF_SIZE) {
        const Span span = {first, first + LEAF_SIZE < end ? first + LEAF_SIZE : end};
        Results results = {0};
        for (size_t i = span.first; i < span.end; i += LANES) {
            vfloat field[FIELD_SIZE];
            evaluate_far_field(walker, own, i, span.end, field);
            for (int k = 0; k < FIELD_SIZE; k++)
                store(results.field[k] + (i - span.first), field[k]);
        }
        deliver(walker, span, &results, own->cost);
    }
}

static bool sum_near_field(Walker *walker, const Sink *sink, SinkLeaf *leaf)
{
    const Sifter *sifter = &walker->sifter;
    const RangeSplit *split = split_of(sifter->method);
    const NearField near = {sifter->forest, sifter->method,
                            sink,           leaf,
                            &walker->near,  split ? split_pair_tier(split, sifter->pair_reach) : 0};
    FOR_ISA(prefetch_pairs)(sifter->forest, &sifter->close_p2p);
    FOR_ISA(prefetch_pairs)(sifter->forest, &sifter->distant_p2p);
    walker->expansions->m2p(sifter->forest, sifter->method, sifter->m2p, leaf);
    memset(leaf->coincident, 0, sizeof leaf->coincident);
    if (sifter->distant_p2p.count)
        FOR_ISA(add_distant_pairs)(&near, &sifter->distant_p2p);
    return !sifter->close_p2p.count || FOR_ISA(add_close_pairs)(&near, &sifter->close_p2p);
}

static void load_leaf_offsets(const Batch *batch, const Sink *sink, SinkLeaf *leaf)
{
    leaf->count = sink->span.end - sink->span.first;
    float *const column[3] = {leaf->x, leaf->y, leaf->z};
    for (size_t i = 0; i < LEAF_SIZE; i += LANES)
        for (int k = 0; k < 3; k++) {
            const double *position = batch->position[k] + sink->span.first;
            const vfloat first = splat((float)(position[0] - sink->centre[k]));
            store(column[k] + i, i >= leaf->count
                                     ? first
                                     : choose(first_lanes(leaf->count - i),
                                              load_offsets(position + i, 1, sink->centre[k]), first));
        }
}

/* What the near field holds of the bodies themselves. */
static void load_own_masses(const Walker *walker, Span span, float own[LEAF_SIZE])
{
    const uint32_t *body = walker->batch.body + span.first;
    const double *mass = walker->walk->sinks->bodies->mass, scale = walker->walk->method->mass_scale;
    const size_t count = span.end - span.first;
    memset(own, 0, LEAF_SIZE * sizeof *own);
    if (walker->foreign)
        return;
    if (is_consecutive(body, count))
        for (size_t i = 0; i < LEAF_SIZE; i += LANES)
            store(own + i, load_offsets(mass + body[0] + i, scale, 0));
    else
        for (size_t i = 0; i < count; i++)
            own[i] = (float)(mass[body[i]] * scale);
}

static float near_cost(const Walker *walker)
{
    const Sifter *sifter = &walker->sifter;
    float cost = (float)(LEAF_SIZE * (sifter->close_p2p.count + sifter->distant_p2p.count));
    for (Tier tier = 0; tier < TIER_COUNT; tier++)
        cost += walker->expansions->m2p_cost[tier] * (float)sifter->m2p[tier].nodes.count;
    return cost;
}

bool FOR_ISA(finish_leaf)(Walker *walker, const Sink *sink, const Heritage *own)
{
    const Span span = sink->span;
    prefetch_results(walker, span);
    SinkLeaf leaf;
    load_leaf_offsets(&walker->batch, sink, &leaf);
    const size_t budget = sink->radius > 0 && !walker->walk->method->barnes_hut ? NEAR_BUDGET : SIZE_MAX;
    if (!FOR_ISA(sift_near)(&walker->sifter, sink, &leaf, own->undecided, budget) ||
        !sum_near_field(walker, sink, &leaf))
        return false;

    float own_mass[LEAF_SIZE];
    load_own_masses(walker, span, own_mass);
    Results results = {0};
    for (size_t i = 0; i < leaf.count; i += LANES) {
        vfloat far[FIELD_SIZE];
        evaluate_far_field(walker, own, span.first + i, span.end, far);
        const vfloat others =
            where(first_lanes(leaf.count - i), leaf.coincident[i / LANES] - load(own_mass + i));
        if (sink->softening < sink->blur && mask_bits(less(splat(0), others))) /* perhaps only by rounding */
            return false;
        far[POTENTIAL] += others * inverse_or_zero(sink->softening);
        for (int k = 0; k < FIELD_SIZE; k++)
            store(results.field[k] + i, far[k] + leaf.field[i / LANES][k]);
    }
    deliver(walker, span, &results, own->cost + near_cost(walker));
    return true;
}
