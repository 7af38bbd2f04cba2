/* Median splits on the axis of greatest variance, or by radius where a core lies within a wide envelope.
 * Only three floats and an index move, to and fro between two buffers. The floats are offsets from a nearby
 * body, taken afresh when they grow too coarse. */
#include <math.h>

#include "tree/lane/split_rule.h"
#include "tree/vector/entries.h"

enum { INDEX = 3, COLUMNS = 4, TASK_SIZE = 8192, CORE_SAMPLE = 2048 };

typedef struct {
    const Bodies *bodies;
    double length_scale;
    uint32_t *index;
    float *side[2][COLUMNS];
} Sorter;

static uint32_t body_at(float *const *side, size_t i)
{
    uint32_t body;
    memcpy(&body, side[INDEX] + i, sizeof body);
    return body;
}

static void take_offsets(const Sorter *sorter, float *const *side, Span run, uint32_t origin)
{
    for (int k = 0; k < 3; k++) {
        const double *position = sorter->bodies->position[k], from = position[origin],
                     scale = sorter->length_scale;
        for (size_t i = run.first; i < run.end; i++)
            side[k][i] = (float)((position[body_at(side, i)] - from) * scale);
    }
}

typedef struct {
    float4 mean, variance;
    int widest;
    bool resolved; /* by the floats */
} Shape;

static Shape shape_of(float *const *side, Span run)
{
    vfloat sum[3] = {0}, squares[3] = {0};
    const float first[3] = {side[0][run.first], side[1][run.first], side[2][run.first]};
    size_t i = run.first;
    for (; i < run.end; i += LANES)
        for (int k = 0; k < 3; k++) {
            vfloat x = load(side[k] + i) - first[k];
            if (i + LANES > run.end)
                x = where(first_lanes(run.end - i), x);
            sum[k] += x;
            squares[k] += x * x;
        }
    const float share = 1.0F / (float)(run.end - run.first);
    const float4 mean = sum_each(sum[0], sum[1], sum[2], sum[2]) * share;
    const float4 variance = sum_each(squares[0], squares[1], squares[2], squares[2]) * share - mean * mean;
    const float widest = larger(variance[0], larger(variance[1], variance[2]));
    return (Shape){mean + (float4){first[0], first[1], first[2]}, variance,
                   (widest != variance[0]) * (1 + (widest != variance[1])),
                   widest >= 1e-10F * (first[0] * first[0] + first[1] * first[1] + first[2] * first[2])};
}

/* Leaves each body's squared distance from the centre, over the variance, in `key`. Returns the mean square
 * of that. */
static float take_radii(float *const *side, Span run, float4 centre, float variance, float *key)
{
    const float per_variance = 1 / variance;
    vfloat fourth = {0};
    for (size_t next = run.first; next < run.end; next += LANES) {
        const size_t i =
            next + LANES <= run.end ? next : run.end - LANES; /* beyond the run is another task's */
        const vfloat r2 = per_variance * norm2(load(side[0] + i) - centre[0], load(side[1] + i) - centre[1],
                                               load(side[2] + i) - centre[2]);
        store(key + i, r2);
        fourth += r2 * r2;
    }
    return sum_lanes(fourth) / (float)(run.end - run.first);
}

static float4 find_core(float *const *side, Span run, float4 centre, float variance)
{
    const size_t count = run.end - run.first,
                 size = count < CORE_SAMPLE ? count / LANES * LANES : CORE_SAMPLE;
    float sample[3][CORE_SAMPLE], reach2 = 1;
    for (int k = 0; k < 3; k++)
        for (size_t s = 0; s < size; s++)
            sample[k][s] = side[k][run.first + count * s / size];
    for (int round = 0; round < CORE_ROUNDS; round++) {
        vfloat sum[3] = {0}, weights = {0}, spread = {0};
        for (size_t s = 0; s < size; s += LANES) {
            const vfloat x = load(sample[0] + s) - centre[0], y = load(sample[1] + s) - centre[1],
                         z = load(sample[2] + s) - centre[2];
            const vfloat r2 = norm2(x, y, z) / variance, weight = core_weight(r2, reach2);
            sum[0] += weight * x;
            sum[1] += weight * y;
            sum[2] += weight * z;
            spread += weight * r2;
            weights += weight;
        }
        const float4 mean = sum_each(sum[0], sum[1], sum[2], spread) / sum_lanes(weights);
        centre += mean;
        reach2 = larger(mean[3], LEAST_REACH2);
    }
    return centre;
}

/* If so, leaves the keys in `key`. */
static bool wants_sphere(float *const *side, Span run, const Shape *shape, float *key)
{
    const float total = shape->variance[0] + shape->variance[1] + shape->variance[2];
    if (run.end - run.first < FEWEST_FOR_SPHERE || !(shape->variance[shape->widest] < ROUND_SHARE * total) ||
        !isnormal(total) || take_radii(side, run, shape->mean, total, key) < HEAVY_TAIL)
        return false;
    take_radii(side, run, find_core(side, run, shape->mean, total), total, key);
    return true;
}

/* So few values are ranked by comparing all with all, which has no branch to mispredict. */
enum { RANKED_VECTORS = 4 };

ALWAYS_INLINE vmask lanes_before(size_t count, size_t first)
{
    return first_lanes(count > first ? count - first : 0);
}

/* The value of rank k among `count` that fit in so many vectors. */
ALWAYS_INLINE float ranked_value(const float *values, size_t vectors, size_t count, size_t k)
{
    vfloat x[RANKED_VECTORS], below[RANKED_VECTORS] = {0}, greatest = splat(-INFINITY);
    for (size_t v = 0; v < vectors; v++)
        x[v] = choose(lanes_before(count, v * LANES), load(values + v * LANES), splat(INFINITY));
#pragma GCC unroll 4
    for (size_t j = 0; j < count; j++)
#pragma GCC unroll 4
        for (size_t v = 0; v < vectors; v++)
            below[v] += where(less(splat(values[j]), x[v]), splat(1));
    for (size_t v = 0; v < vectors; v++)
        greatest = choose(less_equal(below[v], splat((float)k)), maximum(greatest, x[v]), greatest);
    return greatest_lane(greatest);
}

typedef struct {
    float value;
    size_t below, equal;
} Cut;

/* Moves both ends on. */
ALWAYS_INLINE void sort_by_pivot(vfloat x, unsigned valid, vfloat pivot, float **lower, float **higher)
{
    const unsigned under = mask_bits(less(x, pivot)) & valid, over = mask_bits(less(pivot, x)) & valid;
    store(*lower, (vfloat)compress((vint)x, under));
    store(*higher, (vfloat)compress((vint)x, over));
    *lower += count_bits(under);
    *higher += count_bits(over);
}

/* Quickselect, with each pivot at the wanted rank of a sample. `spare` has three buffers as long as the
 * input. */
static Cut select_rank(const float *values, size_t count, size_t k, float *const spare[3])
{
    size_t below = 0;
    for (int in = 2; count > RANKED_VECTORS * LANES;) {
        float sample[LANES];
        for (size_t j = 0; j < LANES; j++)
            sample[j] = values[(2 * j + 1) * count / (2 * LANES)];
        const vfloat pivot = splat(ranked_value(sample, 1, LANES, (uint32_t)k * (uint64_t)LANES / count));
        const int low = in == 2 ? 0 : in + 1, high = 3 - in - low;
        float *lower = spare[low], *higher = spare[high];
        size_t i = 0;
        for (; i + LANES < count; i += LANES)
            sort_by_pivot(load(values + i), first_bits(LANES), pivot, &lower, &higher);
        sort_by_pivot(load(values + i), first_bits(count - i), pivot, &lower, &higher);
        const size_t lower_count = (size_t)(lower - spare[low]),
                     higher_count = (size_t)(higher - spare[high]);
        const size_t not_higher = count - higher_count;
        if (k >= lower_count && k < not_higher)
            return (Cut){pivot[0], below + lower_count, not_higher - lower_count};
        const bool is_higher = k >= not_higher;
        in = is_higher ? high : low;
        values = spare[in];
        count = is_higher ? higher_count : lower_count;
        k -= is_higher ? not_higher : 0;
        below += is_higher ? not_higher : 0;
    }
    Cut cut = {.value = count <= 2 * LANES ? ranked_value(values, 2, count, k)
                                           : ranked_value(values, RANKED_VECTORS, count, k),
               .below = below};
    for (size_t i = 0; i < RANKED_VECTORS * LANES; i += LANES) {
        const vfloat x = choose(lanes_before(count, i), load(values + i), splat(INFINITY));
        const size_t under = count_bits(mask_bits(less(x, splat(cut.value))));
        cut.below += under;
        cut.equal += count_bits(mask_bits(less_equal(x, splat(cut.value)))) - under;
    }
    return cut;
}

/* Each permuted vector is stored at both ends; what does not belong there is overwritten later. */
static void partition(float *const *from, float *const *to, Span run, const float *key, float cut,
                      size_t ties)
{
    size_t left = run.first, right = run.end, i = run.first;
    for (; (run.end - i) % LANES; i++) {
        const bool tie = ties && key[i] == cut;
        const size_t place = key[i] < cut || tie ? left++ : --right;
        ties -= tie;
        for (int c = 0; c < COLUMNS; c++)
            memcpy(to[c] + place, from[c] + i, sizeof(float));
    }
    const float *const source[COLUMNS] = {from[0], from[1], from[2], from[3]};
    float *const target[COLUMNS] = {to[0], to[1], to[2], to[3]};
    for (; i < run.end; i += LANES) {
        unsigned goes_left = mask_bits(less(load(key + i), splat(cut)));
        if (ties)
            for (unsigned tied = mask_bits(less_equal(load(key + i), splat(cut))) & ~goes_left; tied && ties;
                 tied &= tied - 1, ties--)
                goes_left |= tied & -tied;
        const vint lanes = selected_first(goes_left);
        for (int c = 0; c < COLUMNS; c++) {
            const vfloat moved = permute(load(source[c] + i), lanes);
            store(target[c] + left, moved);
            store(target[c] + right - LANES, moved);
        }
        left += count_bits(goes_left);
        right -= LANES - count_bits(goes_left);
    }
}

static Cut find_cut(const float *key, float *const *to, Span run)
{
    return select_rank(key + run.first, run.end - run.first, heap_middle(run) - run.first,
                       (float *[]){to[0] + run.first, to[1] + run.first, to[2] + run.first});
}

static void split(const Sorter *sorter, Span run, int side)
{
    float *const *from = sorter->side[side], *const *to = sorter->side[!side];
    const size_t count = run.end - run.first;
    if (count <= LEAF_SIZE) {
        memcpy(sorter->index + run.first, from[INDEX] + run.first, count * sizeof(uint32_t));
        return;
    }
    Shape shape = shape_of(from, run);
    if (!shape.resolved) {
        take_offsets(sorter, from, run, body_at(from, run.first));
        shape = shape_of(from, run);
    }
    float *radii = (float *)sorter->index; /* which is free until the leaves are reached */
    const float *key = wants_sphere(from, run, &shape, radii) ? radii : from[shape.widest];
    Cut cut = find_cut(key, to, run);
    if (cut.equal > LEAF_SIZE &&
        (cut.value != 0 || key == radii)) { /* a clump may have rounded to one float */
        size_t tied = run.first;
        while (key[tied] != cut.value)
            tied++;
        take_offsets(sorter, from, run, body_at(from, tied));
        key = from[shape.widest];
        cut = find_cut(key, to, run);
    }
    const size_t middle = heap_middle(run);
    partition(from, to, run, key, cut.value, middle - run.first - cut.below);
    if (count > TASK_SIZE) {
#pragma omp task
        split(sorter, (Span){run.first, middle}, !side);
    } else {
        split(sorter, (Span){run.first, middle}, !side);
    }
    split(sorter, (Span){middle, run.end}, !side);
}

void FOR_ISA(kd_order)(const Bodies *bodies, double length_scale, uint32_t *index, Span run)
{
    Sorter sorter = {.bodies = bodies, .length_scale = length_scale, .index = index};
    double *const scratch[COLUMNS] = {bodies->acceleration[0], bodies->acceleration[1],
                                      bodies->acceleration[2], bodies->potential};
    const size_t second_half = (bodies->count + COLUMN_HEADROOM) / 16 * 16;
    for (size_t c = 0; c < COLUMNS; c++) { /* staggered, so that the columns use different cache sets */
        sorter.side[0][c] = (float *)scratch[c] + c * COLUMN_HEADROOM / 8;
        sorter.side[1][c] = sorter.side[0][c] + second_half;
    }
    const size_t count = run.end - run.first;
    const uint32_t origin = index[run.first + count / 2];
#pragma omp parallel if (count > TASK_SIZE)
    {
        const Span share = threads_span(count), own = {run.first + share.first, run.first + share.end};
        memcpy(sorter.side[0][INDEX] + own.first, index + own.first, (own.end - own.first) * sizeof *index);
        take_offsets(&sorter, sorter.side[0], own, origin);
#pragma omp barrier
#pragma omp single
        split(&sorter, run, 0);
    }
}
