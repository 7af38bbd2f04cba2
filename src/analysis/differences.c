#include "analysis/differences.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/log_histogram.h"
#include "core/box.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/vector.h"
#include "mpi/comm.h"
#include "mpi/exact_mean.h"
#include "mpi/migrate.h"

enum { DIGIT_BITS = 12, DIGITS = 1 << DIGIT_BITS };

/* A radix sort, from the lowest digit up to the highest in which any IDs differ. */
static void sort_by_id(Bodies *bodies)
{
    const size_t count = bodies->count;
    uint64_t *ids[2] = {(uint64_t *)bodies->acceleration[0], (uint64_t *)bodies->acceleration[1]}, varied = 0;
    uint32_t *order[2] = {(uint32_t *)bodies->acceleration[2], (uint32_t *)bodies->acceleration[2] + count};
    for (size_t i = 0; i < count; i++) {
        ids[0][i] = bodies->id[i];
        order[0][i] = (uint32_t)i;
        varied |= bodies->id[i] ^ bodies->id[0];
    }
    int from = 0;
    for (int shift = 0; shift < 64 && varied >> shift; shift += DIGIT_BITS, from = !from) {
        uint32_t next[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            next[1 + (ids[from][i] >> shift) % DIGITS]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            next[digit] += next[digit - 1];
        for (size_t i = 0; i < count; i++) {
            const uint32_t place = next[(ids[from][i] >> shift) % DIGITS]++;
            ids[!from][place] = ids[from][i];
            order[!from][place] = order[from][i];
        }
    }
    bodies_permute(bodies, order[from]);
}

/* Sends each body to the rank that its ID chooses, and puts those of a rank in order. */
static bool arrange(Bodies *bodies, const char *name, Error *error)
{
    int32_t *destination = memory_allocate(bodies->count, sizeof *destination);
    const uint64_t ranks = (uint64_t)comm_size();
    for (size_t i = 0; i < bodies->count; i++)
        destination[i] = (int32_t)(random_bits(bodies->id[i]) % ranks);
    const bool moved = migrate(bodies, destination, error);
    free(destination);
    if (!moved)
        return false;
    sort_by_id(bodies);
    for (size_t i = 1; i < bodies->count; i++)
        if (bodies->id[i] == bodies->id[i - 1])
            error_input(error,
                        "%s has several bodies with the ID %" PRIu64
                        ", so they cannot be matched; give each its own",
                        name, bodies->id[i]);
    return comm_agree(error);
}

/* Keeps, in the same order, only the bodies that both sets have. */
static void keep_matches(Bodies *const sets[2])
{
    uint32_t *kept[2] = {memory_allocate(sets[0]->count, sizeof(uint32_t)),
                         memory_allocate(sets[1]->count, sizeof(uint32_t))};
    size_t count = 0;
    for (uint32_t a = 0, b = 0; a < sets[0]->count && b < sets[1]->count;) {
        const uint64_t first = sets[0]->id[a], second = sets[1]->id[b];
        kept[0][count] = a;
        kept[1][count] = b;
        count += first == second;
        a += first <= second;
        b += second <= first;
    }
    for (int s = 0; s < 2; s++) {
        if (count < sets[s]->count) {
            bodies_resize(sets[s], count);
            bodies_permute(sets[s], kept[s]);
        }
        free(kept[s]);
    }
}

static double spread_of(double *const columns[3], Span all, double *scratch)
{
    double squared = 0;
    for (int k = 0; k < 3; k++) {
        const double mean = exact_mean(columns[k], NULL, all);
        for (size_t i = all.first; i < all.end; i++)
            scratch[i] = columns[k][i] - mean;
        squared += exact_mean(scratch, scratch, all);
    }
    return sqrt(squared);
}

static Difference difference_of(double *const a[3], double *const b[3], double box, const Bodies *bodies)
{
    const Span all = {0, bodies->count};
    double *lengths = bodies->potential;
    Difference difference = {.scale = spread_of(a, all, lengths)};
    double own_largest = -1;
    for (size_t i = 0; i < bodies->count; i++) {
        double offset[3];
        for (int k = 0; k < 3; k++)
            offset[k] = box_nearest(a[k][i] - b[k][i], box);
        lengths[i] = sqrt(vector_dot(offset, offset));
        if (lengths[i] > own_largest) {
            own_largest = difference.largest = lengths[i];
            difference.largest_id = bodies->id[i];
        }
    }
    difference.largest_id = comm_id_of_greatest(own_largest, difference.largest_id);
    comm_max(&difference.largest, 1);
    difference.rms = sqrt(exact_mean(lengths, lengths, all));
    LogHistogram histogram;
    histogram_start(&histogram, 1e-11 * difference.largest);
    for (size_t i = 0; i < bodies->count; i++)
        histogram.weights[histogram_bin(&histogram, lengths[i])]++;
    comm_sum_counts(histogram.weights, HISTOGRAM_BINS);
    difference.median = fmin(histogram_quantile(&histogram, 0.5), difference.largest);
    difference.p99 = fmin(histogram_quantile(&histogram, 0.99), difference.largest);
    return difference;
}

bool bodies_compare(Bodies *const sets[2], double box, const char *const names[2], Comparison *comparison,
                    Error *error)
{
    const uint64_t totals[2] = {comm_total(sets[0]->count), comm_total(sets[1]->count)};
    if (!arrange(sets[0], names[0], error) || !arrange(sets[1], names[1], error))
        return false;
    keep_matches(sets);
    const uint64_t matched = comm_total(sets[0]->count);
    if (!matched)
        return error_input(error, "%s and %s have no ID in common; compare snapshots of the same bodies",
                           names[0], names[1]);
    *comparison = (Comparison){.matched = matched, .unmatched = {totals[0] - matched, totals[1] - matched}};
    comparison->position = difference_of(sets[0]->position, sets[1]->position, box, sets[0]);
    comparison->velocity = difference_of(sets[0]->velocity, sets[1]->velocity, 0, sets[0]);
    return true;
}
