#include "gravity/sample.h"

#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "core/random.h"
#include "mpi/comm.h"

/* A body with this fraction of all mass is always in the sample. */
#define HEAVY 0.005

#define TAIL 0.03

/* Among N bodies the tail changes from one tree to the next by about this, over sqrt(N). */
#define FICKLENESS 20

/* The place among a type's `total` bodies of its pick number `pick`: one at random from each
 * equal stretch. */
static uint64_t place_of_pick(uint64_t pick, uint64_t picks, uint64_t total, uint64_t seed)
{
    const Span stretch = span_share(total, pick, picks);
    return stretch.first + random_bits(random_bits(seed) + pick) % (stretch.end - stretch.first);
}

/* How many bodies of each type come before each block of them. */
enum { BLOCK = 512 };
typedef struct {
    const Bodies *bodies;
    double heavy_mass;
    uint8_t *marks; /* only of bodies that are on a GPU, since they would raise the peak of memory */
    size_t blocks;
    uint32_t (*before)[TYPE_COUNT + 1]; /* and of the heavy ones */
} Census;

static uint8_t mark_of(const Census *census, size_t i)
{
    const Bodies *bodies = census->bodies;
    return census->marks ? census->marks[i] : body_mark(bodies->type[i], bodies->mass[i], census->heavy_mass);
}

static bool is_kind(uint8_t mark, int kind)
{
    return kind == TYPE_COUNT ? mark >= HEAVY_MARK : mark % HEAVY_MARK == kind;
}

static Census take_census(const Direct *direct, double heavy_mass)
{
    const Bodies *bodies = direct->bodies;
    const Residence *residence = direct->residence;
    Census census = {bodies, heavy_mass, .blocks = (bodies->count + BLOCK - 1) / BLOCK};
    census.before = memory_zeroed(census.blocks + 1, sizeof *census.before);
    if (residence->ahead) {
        census.marks = memory_allocate(bodies->count, 1);
        residence->gpu->mark(residence->replica, heavy_mass, census.marks);
    }
#pragma omp parallel for if (census.blocks > 1)
    for (size_t b = 0; b < census.blocks; b++) {
        const size_t size = b + 1 < census.blocks ? BLOCK : bodies->count - b * BLOCK;
        uint8_t marks[BLOCK];
        for (size_t i = 0; i < size; i++)
            marks[i] = mark_of(&census, b * BLOCK + i);
        for (int kind = 0; kind <= TYPE_COUNT; kind++) {
            uint32_t count = 0;
            for (size_t i = 0; i < size; i++)
                count += is_kind(marks[i], kind);
            census.before[b + 1][kind] = count;
        }
    }
    for (size_t b = 0; b < census.blocks; b++)
        for (int kind = 0; kind <= TYPE_COUNT; kind++)
            census.before[b + 1][kind] += census.before[b][kind];
    return census;
}

/* The body that has so many of its kind before it. */
static uint32_t find_body(const Census *census, int kind, uint64_t place)
{
    size_t block = 0;
    for (size_t step = (size_t)1 << 32; step > 0; step /= 2)
        if (block + step < census->blocks && census->before[block + step][kind] <= place)
            block += step;
    size_t i = block * BLOCK;
    for (uint64_t seen = census->before[block][kind]; (seen += is_kind(mark_of(census, i), kind)) <= place;)
        i++;
    return (uint32_t)i;
}

static void pick_bodies(Sample *sample, const Census *census, size_t size, uint64_t seed)
{
    const uint32_t *own = census->before[census->blocks];
    uint64_t first[TYPE_COUNT], *total = sample->population;
    for (int type = 0; type < TYPE_COUNT; type++)
        first[type] = total[type] = own[type];
    comm_counts_before(first, TYPE_COUNT);
    comm_sum_counts(total, TYPE_COUNT);
    size_t populous = 0;
    for (int type = 0; type < TYPE_COUNT; type++)
        populous += total[type] > size / 2;
    const uint64_t wanted = populous > 1 ? size / 2 : size;
    sample->index = memory_allocate(TYPE_COUNT * size + own[TYPE_COUNT], sizeof *sample->index);
    for (uint64_t heavy = 0; heavy < own[TYPE_COUNT]; heavy++)
        sample->index[sample->count++] = find_body(census, TYPE_COUNT, heavy);
    for (int type = 0; type < TYPE_COUNT; type++) {
        const uint64_t picks = total[type] < wanted ? total[type] : wanted;
        for (uint64_t pick = 0; pick < picks; pick++) {
            const uint64_t place = place_of_pick(pick, picks, total[type], seed);
            if (place < first[type] || place - first[type] >= own[type])
                continue;
            const uint32_t i = sample->index[sample->count] = find_body(census, type, place - first[type]);
            sample->count += mark_of(census, i) < HEAVY_MARK;
        }
    }
}

void sample_refresh(Sample *sample, const Residence *residence)
{
    const Bodies *bodies = residence->bodies;
    if (residence->ahead) {
        residence->gpu->peek(residence->replica, sample->index, sample->bodies);
        return;
    }
    for (size_t s = 0; s < sample->count; s++) {
        const uint32_t i = sample->index[s];
        for (int k = 0; k < 3; k++) {
            sample->bodies->position[k][s] = bodies->position[k][i];
            sample->bodies->acceleration[k][s] = bodies->acceleration[k][i];
        }
        sample->bodies->mass[s] = bodies->mass[i];
        sample->bodies->type[s] = bodies->type[i];
    }
}

Sample sample_draw(const Direct *direct, size_t size, double total_mass, uint64_t seed)
{
    const Census census = take_census(direct, HEAVY * total_mass);
    Sample sample = {0};
    pick_bodies(&sample, &census, size, seed);
    free(census.marks);
    free(census.before);
    sample.bodies = bodies_create(sample.count);
    sample_refresh(&sample, direct->residence);
    sample.exact = memory_allocate(sample.count, sizeof *sample.exact);
    direct_sample_double(direct, sample.bodies, NULL, sample.count, sample.exact);
    return sample;
}

typedef struct {
    double error;
    int64_t type;
} Measured;

static int by_type_then_worst_first(const void *a, const void *b)
{
    const Measured *x = a, *y = b;
    return x->type != y->type ? (int)(x->type - y->type) : (x->error < y->error) - (x->error > y->error);
}

static double relative_error(const Bodies *bodies, size_t i, const ExactForce *exact, double accuracy)
{
    double difference = 0, size = 0;
    for (int k = 0; k < 3; k++) {
        difference = hypot(difference, bodies->acceleration[k][i] - exact->acceleration[k]);
        size = hypot(size, exact->acceleration[k]);
    }
    size = fmax(size, force_floor(accuracy) * exact->pull);
    return size > 0 ? difference / size : 0;
}

ForceError sample_measure(const Sample *sample, double accuracy)
{
    const Bodies *bodies = sample->bodies;
    Measured *own = memory_allocate(sample->count, sizeof *own);
    for (size_t s = 0; s < sample->count; s++)
        own[s] = (Measured){relative_error(bodies, s, &sample->exact[s], accuracy), bodies->type[s]};
    Gathered gathered = comm_gather(own, sample->count, sizeof *own);
    Measured *all = gathered.data;
    ForceError result = {.sample = gathered.start[comm_size()]};
    qsort(all, result.sample, sizeof *all, by_type_then_worst_first);
    for (size_t first = 0, end = 0; first < result.sample; first = end) {
        while (end < result.sample && all[end].type == all[first].type)
            end++;
        const size_t count = end - first, tail_count = (size_t)fmax(1, TAIL * (double)count);
        double tail = 0;
        for (size_t s = first; s < first + tail_count; s++)
            tail += all[s].error / (double)tail_count;
        result.tail = fmax(
            result.tail, tail * fmin(1 + FICKLENESS / sqrt((double)sample->population[all[first].type]), 2));
        result.p99 = fmax(result.p99, all[first + (count - 1) / 100].error);
        result.worst = fmax(result.worst, all[first].error);
    }
    free(own);
    gathered_free(&gathered);
    return result;
}

void sample_free(Sample *sample)
{
    free(sample->index);
    free(sample->exact);
    bodies_destroy(sample->bodies);
}
