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
    if (pick >= picks)
        return UINT64_MAX;
    const Span stretch = span_share(total, pick, picks);
    return stretch.first + random_bits(random_bits(seed) + pick) % (stretch.end - stretch.first);
}

Sample sample_draw(const Direct *direct, size_t size, uint64_t seed)
{
    const Bodies *bodies = direct->bodies;
    uint64_t total[TYPE_COUNT] = {0}, place[TYPE_COUNT], picks[TYPE_COUNT], pick[TYPE_COUNT],
             next[TYPE_COUNT];
    double mass = 0;
    for (size_t i = 0; i < bodies->count; i++) {
        total[bodies->type[i]]++;
        mass += bodies->mass[i];
    }
    memcpy(place, total, sizeof place);
    comm_counts_before(place, TYPE_COUNT);
    comm_sum_counts(total, TYPE_COUNT);
    comm_sum(&mass, 1);
    size_t populous = 0;
    for (int type = 0; type < TYPE_COUNT; type++)
        populous += total[type] > size / 2;
    for (int type = 0; type < TYPE_COUNT; type++) {
        picks[type] = populous > 1 ? size / 2 : size;
        picks[type] = total[type] < picks[type] ? total[type] : picks[type];
        pick[type] = 0;
        while ((next[type] = place_of_pick(pick[type], picks[type], total[type], seed)) < place[type])
            pick[type]++;
    }
    Sample sample = {.index = memory_allocate(TYPE_COUNT * size + (size_t)(1 / HEAVY) + 1, sizeof(uint32_t))};
    memcpy(sample.population, total, sizeof total);
    for (size_t i = 0; i < bodies->count; i++) {
        const int type = bodies->type[i];
        const bool picked = place[type]++ == next[type];
        if (picked)
            next[type] = place_of_pick(++pick[type], picks[type], total[type], seed);
        if (picked || bodies->mass[i] > HEAVY * mass)
            sample.index[sample.count++] = (uint32_t)i;
    }
    sample.exact = memory_allocate(sample.count, sizeof *sample.exact);
    direct_sample_double(direct, sample.index, sample.count, sample.exact);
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

ForceError sample_measure(const Sample *sample, const Bodies *bodies, double accuracy)
{
    Measured *own = memory_allocate(sample->count, sizeof *own);
    for (size_t s = 0; s < sample->count; s++)
        own[s] = (Measured){relative_error(bodies, sample->index[s], &sample->exact[s], accuracy),
                            bodies->type[sample->index[s]]};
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
}
