#include "analysis/galaxy_measures.h"

#include <math.h>

/* Unbinding ends with a round that removes less than this fraction of what is left. */
static const double negligible_loss = 3e-4;

/* Rounds look only at the bodies that would escape from this share of the depth, for as long as it is there.
 */
static const double safe_share = 0.7;

/* The weights of the shells are by squared radius. */
static void weigh_faster(const Members *members, const Centre *centre, BodySet from, BodySet into,
                         const double *limits, LogHistogram *shells)
{
    histogram_start(shells, centre->radius > 0 ? centre->radius * centre->radius : 1);
    members_survey(members,
                   (Survey){SURVEY_SHELLS, from, into, .centre = *centre, .first_shell = shells->first,
                            .limits = limits, .shells = shells->weights});
}

/* Newton's theorems: the shells within act from the centre, and each one beyond adds a constant. */
static void find_depths(const LogHistogram *mass, double pull_of_weight, double *depth)
{
    uint64_t within = histogram_total(mass);
    double beyond = 0;
    for (int shell = HISTOGRAM_BINS - 1; shell >= 0; shell--) {
        if (!mass->weights[shell]) {
            depth[shell] = 0;
            continue;
        }
        const double inverse = 1 / sqrt(histogram_value(mass, shell, 0.5));
        depth[shell] = pull_of_weight * ((double)within * inverse + beyond);
        within -= mass->weights[shell];
        beyond += (double)mass->weights[shell] * inverse;
    }
}

/* Removes the bodies that exceed the escape speed of the rest, round after round, and returns the weight that
 * is left. Depths only fall, so each round finds again those that were lost before. */
static uint64_t unbind(const Members *members, const Centre *centre, const LogHistogram *all, double constant)
{
    LogHistogram bound = *all, lost;
    double depth[HISTOGRAM_BINS], safe[HISTOGRAM_BINS];
    for (bool first = true;; first = false) {
        find_depths(&bound, constant * members->mass_of_weight, depth);
        bool choose = first;
        for (int shell = 0; shell < HISTOGRAM_BINS && !choose; shell++)
            choose = bound.weights[shell] && depth[shell] < safe[shell];
        for (int shell = 0; shell < HISTOGRAM_BINS && choose; shell++)
            safe[shell] = safe_share * depth[shell];
        if (choose)
            weigh_faster(members, centre, SET_MEMBERS, SET_CHOSEN, safe, &lost);
        weigh_faster(members, centre, SET_CHOSEN, SET_ALL, depth, &lost);
        const uint64_t before = histogram_total(&bound);
        for (int shell = 0; shell < HISTOGRAM_BINS; shell++)
            bound.weights[shell] = all->weights[shell] - lost.weights[shell];
        const uint64_t left = histogram_total(&bound);
        if ((double)before - (double)left <= negligible_loss * (double)left)
            return left;
    }
}

static GalaxyMeasures measure_members(const Members *members, double constant, NumberList fractions,
                                      double *radii)
{
    const Centre centre = centre_find(members);
    double no_limits[HISTOGRAM_BINS];
    for (int shell = 0; shell < HISTOGRAM_BINS; shell++)
        no_limits[shell] = -1;
    LogHistogram all;
    weigh_faster(members, &centre, SET_MEMBERS, SET_ALL, no_limits, &all);
    for (size_t f = 0; f < fractions.count; f++)
        radii[f] = sqrt(histogram_quantile(&all, fractions.values[f]));
    return (GalaxyMeasures){centre,
                            (double)unbind(members, &centre, &all, constant) * members->mass_of_weight};
}

GalaxyMeasures galaxy_measure(const Members *members, double constant, NumberList fractions, double *radii)
{
    const GalaxyMeasures none = {{{NAN, NAN, NAN}, {NAN, NAN, NAN}, NAN}, NAN};
    for (size_t f = 0; f < fractions.count; f++)
        radii[f] = NAN;
    return members->total ? measure_members(members, constant, fractions, radii) : none;
}
