/* A sphere that moves to the centre of mass of its contents and shrinks (Power et al. 2003, section 2.5).
 * In a cusp it goes on until few bodies are left. In a core that would only add noise, so it stops there. */
#include "analysis/centre.h"

#include <string.h>

#include "analysis/density_peak.h"
#include "core/vector.h"

enum { FEWEST_BODIES = 32, MOST_MOVES = 200 };
static const double shrinkage = 0.75, settled = 0.01;

typedef struct {
    double mean[3];
    double count, weight, inner_weight; /* the last within half the radius */
} Contents;

/* Their mean position or velocity, which lies within `reach` of the centre's. */
static Contents contents_of(const Members *members, Survey survey, double reach)
{
    survey.scale = reach > 0 ? 1 / reach : 0;
    const Findings found = members_survey(members, survey);
    const double *origin = survey.kind == SURVEY_POSITION ? survey.centre.position : survey.centre.velocity;
    Contents contents = {.count = (double)found.sum[FOUND_COUNT],
                         .weight = (double)found.sum[FOUND_WEIGHT],
                         .inner_weight = (double)found.sum[FOUND_INNER_WEIGHT]};
    for (int k = 0; k < 3; k++)
        contents.mean[k] = origin[k] + (double)(int64_t)found.sum[k] / fmax(1, contents.weight) * reach;
    return contents;
}

static bool small_enough(const Contents *contents, double radius, const DensityPeak *peak, uint64_t total)
{
    /* A sample's densest point overstates the peak about twofold. */
    const bool at_peak = contents->weight > peak->density * pow(radius, 3) / 8;
    const bool in_core = 8 * contents->inner_weight < 1.8 * contents->weight;
    return contents->count <= FEWEST_BODIES || radius == 0 ||
           (at_peak && (in_core || contents->count < 10 * sqrt((double)total)));
}

static void find_velocity(const Members *members, Centre *centre)
{
    Survey survey = {SURVEY_SPEED, SET_CHOSEN, .centre = *centre};
    const double fastest = sqrt(double_of_bits(members_survey(members, survey).greatest));
    survey.kind = SURVEY_VELOCITY;
    const Contents contents = contents_of(members, survey, fastest);
    memcpy(centre->velocity, contents.mean, sizeof centre->velocity);
}

Centre centre_find(const Members *members)
{
    const DensityPeak peak = density_peak(members);
    Centre centre = {.radius = members->total > FEWEST_BODIES ? peak.reach : 2 * peak.spread};
    memcpy(centre.position, peak.position, sizeof centre.position);
    BodySet from = SET_MEMBERS, into = SET_CHOSEN; /* each new radius drops those that it will not reach */
    Centre occupied = centre;
    for (int move = 0; move < MOST_MOVES; move++) {
        const Contents contents =
            contents_of(members, (Survey){SURVEY_POSITION, from, into, .centre = centre}, centre.radius);
        from = SET_CHOSEN;
        into = SET_ALL;
        if (contents.count == 0)
            break;
        const double shift = vector_distance(centre.position, contents.mean);
        memcpy(centre.position, contents.mean, sizeof centre.position);
        occupied = centre;
        if (shift > settled * centre.radius)
            continue;
        if (small_enough(&contents, centre.radius, &peak, members->total))
            break;
        centre.radius *= shrinkage;
        into = SET_CHOSEN;
    }
    find_velocity(members, &occupied);
    return occupied;
}
