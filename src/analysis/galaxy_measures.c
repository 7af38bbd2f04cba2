#include "analysis/galaxy_measures.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/log_histogram.h"
#include "core/memory.h"
#include "core/threads.h"
#include "mpi/comm.h"

/* Unbinding ends with a round that removes less than this fraction of what is left. */
static const double negligible_loss = 3e-4;

/* The members in shells about their centre. */
typedef struct {
    const Members *members;
    LogHistogram mass; /* by squared radius, of those that still count as bound */
    uint16_t *shell;
    float *kinetic; /* for a unit mass, in the frame of the centre; -1 once it is unbound */
} Shells;

static void fill_shells(Shells *shells, const Centre *centre)
{
    const Members *members = shells->members;
    histogram_start(&shells->mass, centre->radius > 0 ? centre->radius * centre->radius : 1);
    uint64_t *weights = shells->mass.weights;
#pragma omp parallel for reduction(+ : weights[:HISTOGRAM_BINS]) if (members->count > THREADS_WORTHWHILE)
    for (size_t m = 0; m < members->count; m++) {
        const uint32_t i = members->index[m];
        const int shell =
            histogram_bin(&shells->mass, squared_offset(members->bodies->position, i, centre->position));
        weights[shell] += (uint64_t)member_weight(members, i);
        shells->shell[m] = (uint16_t)shell;
        shells->kinetic[m] = (float)(squared_offset(members->bodies->velocity, i, centre->velocity) / 2);
    }
    comm_sum_counts(weights, HISTOGRAM_BINS);
}

/* Newton's theorems: the shells within act from the centre, and each one beyond adds a constant. */
static void find_depths(const Shells *shells, double constant, float *depth)
{
    const LogHistogram *mass = &shells->mass;
    uint64_t within = histogram_total(mass);
    double beyond = 0;
    for (int shell = HISTOGRAM_BINS - 1; shell >= 0; shell--) {
        if (!mass->weights[shell]) {
            depth[shell] = 0;
            continue;
        }
        const double inverse = 1 / sqrt(histogram_value(mass, shell, 0.5));
        depth[shell] =
            (float)(constant * shells->members->mass_of_weight * ((double)within * inverse + beyond));
        within -= mass->weights[shell];
        beyond += (double)mass->weights[shell] * inverse;
    }
}

/* Removes the bodies that exceed the escape speed of the rest, and returns their weight. */
static uint64_t unbind(Shells *shells, double constant)
{
    const Members *members = shells->members;
    float depth[HISTOGRAM_BINS];
    find_depths(shells, constant, depth);
    uint64_t lost[HISTOGRAM_BINS] = {0}, all_lost = 0;
#pragma omp parallel for reduction(+ : lost[:HISTOGRAM_BINS]) if (members->count > THREADS_WORTHWHILE)
    for (size_t m = 0; m < members->count; m++) {
        if (shells->kinetic[m] > depth[shells->shell[m]]) {
            lost[shells->shell[m]] += (uint64_t)member_weight(members, members->index[m]);
            shells->kinetic[m] = -1;
        }
    }
    comm_sum_counts(lost, HISTOGRAM_BINS);
    for (int shell = 0; shell < HISTOGRAM_BINS; shell++) {
        shells->mass.weights[shell] -= lost[shell];
        all_lost += lost[shell];
    }
    return all_lost;
}

static GalaxyMeasures measure_members(const Members *members, double constant, NumberList fractions,
                                      double *radii)
{
    const Centre centre = centre_find(members);
    Shells shells = {members, .shell = memory_allocate(members->count, sizeof(uint16_t)),
                     .kinetic = memory_allocate(members->count, sizeof(float))};
    fill_shells(&shells, &centre);
    for (size_t f = 0; f < fractions.count; f++)
        radii[f] = sqrt(histogram_quantile(&shells.mass, fractions.values[f]));
    uint64_t bound = histogram_total(&shells.mass), lost;
    do {
        lost = unbind(&shells, constant);
        bound -= lost;
    } while ((double)lost > negligible_loss * (double)bound);
    free(shells.shell);
    free(shells.kinetic);
    return (GalaxyMeasures){centre, (double)bound * members->mass_of_weight};
}

GalaxyMeasures galaxy_measure(const Bodies *bodies, uint16_t label, double constant, NumberList fractions,
                              double *radii)
{
    const Members members = members_of(bodies, label);
    GalaxyMeasures measures = {{{NAN, NAN, NAN}, {NAN, NAN, NAN}, NAN}, NAN};
    for (size_t f = 0; f < fractions.count; f++)
        radii[f] = NAN;
    if (members.total)
        measures = measure_members(&members, constant, fractions, radii);
    free(members.index);
    return measures;
}
