#include "mpi/orb.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/random.h"
#include "core/threads.h"
#include "mpi/comm.h"
#include "mpi/migrate.h"
#include "mpi/team.h"

/* Cuts are chosen for at most this many points a rank, each standing for a run of bodies.
 * In tree order such a run is compact, so the balance is far better than a random sample's. */
enum { POINTS = 8192, BIN_BITS = 8, BINS = 1 << BIN_BITS };

/* No body weighs less than this fraction of the mean, which caps a rank at five times its share of bodies. */
#define LEAST_WEIGHT 0.25

/* A cut keeps its axis until another has this much more variance, since a change moves most bodies. */
#define AXIS_LOYALTY 1.5

/* Cuts are refined until this fraction of one rank's weight is in doubt. */
#define PRECISION 5e-4

typedef struct {
    double position[3], weight;
    uint64_t id;
} Point;

Orb orb_create(void)
{
    Orb orb = {memory_zeroed((size_t)comm_size(), sizeof(OrbCut))};
    for (int rank = 0; rank < comm_size(); rank++)
        orb.cuts[rank].axis = -1;
    return orb;
}

void orb_free(Orb *orb) { free(orb->cuts); }

/* Of the cut just below this rank. */
static inline bool below_cut(const OrbCut *cut, int rank, double coordinate, const uint64_t *id)
{
    if (coordinate == cut->position) /* each cut draws afresh, so that later ones divide the same ties */
        return random_fraction(*id ^ random_bits((uint64_t)rank)) < cut->tie_share;
    return coordinate < cut->position;
}

/* Integers in the order of the doubles: bins of them suit a tight clump and an escaper alike. */
static uint64_t key_of(double x)
{
    uint64_t bits;
    x += 0.0;
    memcpy(&bits, &x, sizeof bits);
    return bits >> 63 ? ~bits : bits | 1ULL << 63;
}

static double value_of(uint64_t key)
{
    const uint64_t bits = key >> 63 ? key << 1 >> 1 : ~key;
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static Point *make_points(const Bodies *bodies, Balance balance, const float *cost, size_t count)
{
    Point *points = memory_allocate(count, sizeof *points);
    double sums[2] = {0, (double)bodies->count};
#pragma omp parallel for if (bodies->count > POINTS)
    for (size_t p = 0; p < count; p++) {
        const Span run = span_share(bodies->count, p, count);
        const size_t i = run.first + (size_t)(random_fraction(p) * (double)(run.end - run.first));
        double weight = 0;
        if (balance == BALANCE_INTERACTIONS)
            for (size_t j = run.first; j < run.end; j++)
                weight += cost[j] * (double)(1ULL << bodies->level[j]);
        points[p] = (Point){
            {bodies->position[0][i], bodies->position[1][i], bodies->position[2][i]}, weight, bodies->id[i]};
    }
    for (size_t p = 0; p < count; p++)
        sums[0] += points[p].weight;
    comm_sum(sums, 2);
    const double least = sums[0] > 0 ? LEAST_WEIGHT * sums[0] / sums[1] : 1;
    for (size_t p = 0; p < count; p++) {
        const Span run = span_share(bodies->count, p, count);
        points[p].weight = fmax(points[p].weight, least * (double)(run.end - run.first));
    }
    return points;
}

/* The search of one team for its cut. Each rank has some of the team's points. */
typedef struct {
    Team team;
    Cargo points;
    OrbCut cut;
    double centre[3]; /* near the points, to keep the variance from cancelling */
    double weight;
} Search;

static void choose_axis(Search *search)
{
    enum { WEIGHT, SUM, SQUARES = SUM + 3, TERMS = SQUARES + 3 };
    double moments[TERMS] = {0}, widest = 0;
    const Point *points = search->points.data;
    for (const Point *p = points; p < points + search->points.count; p++) {
        moments[WEIGHT] += p->weight;
        for (int k = 0; k < 3; k++) {
            const double offset = p->position[k] - search->centre[k];
            moments[SUM + k] += p->weight * offset;
            moments[SQUARES + k] += p->weight * offset * offset;
        }
    }
    team_sum(search->team, moments, TERMS);
    const int old_axis = search->cut.axis;
    search->weight = moments[WEIGHT];
    search->cut.axis = 0;
    for (int k = 0; k < 3 && search->weight > 0; k++) {
        const double mean = moments[SUM + k] / search->weight;
        const double variance =
            (moments[SQUARES + k] / search->weight - mean * mean) * (k == old_axis ? AXIS_LOYALTY : 1);
        search->centre[k] += mean;
        if (variance > widest) {
            widest = variance;
            search->cut.axis = k;
        }
    }
}

/* The bin in which the cut lies. Takes the weight of the bins below it from `wanted_below`. */
static int bin_of_cut(const double *bins, double *wanted_below)
{
    int last = BINS - 1, bin = 0;
    while (last > 0 && bins[last] == 0)
        last--;
    for (; bin < last && *wanted_below >= bins[bin]; bin++)
        *wanted_below -= bins[bin];
    return bin;
}

/* Radix selection: a histogram of the next few bits of the keys, summed over the team, until little weight is
 * in doubt. */
static void find_cut(Search *search)
{
    const Point *points = search->points.data;
    size_t count = search->points.count;
    struct Candidate {
        uint64_t key;
        double weight;
    } *candidates = memory_allocate(count, sizeof *candidates);
    for (size_t c = 0; c < count; c++)
        candidates[c] = (struct Candidate){key_of(points[c].position[search->cut.axis]), points[c].weight};
    const double share = search->weight / team_size(search->team);
    double wanted_below = share * team_size(team_half(search->team, false)), in_doubt = search->weight;
    uint64_t prefix = 0;
    for (int shift = 64 - BIN_BITS; shift >= 0 && in_doubt > PRECISION * share; shift -= BIN_BITS) {
        double bins[BINS] = {0};
        for (size_t c = 0; c < count; c++)
            bins[candidates[c].key >> shift & (BINS - 1)] += candidates[c].weight;
        team_sum(search->team, bins, BINS);
        const int bin = bin_of_cut(bins, &wanted_below);
        in_doubt = bins[bin];
        prefix |= (uint64_t)bin << shift;
        search->cut.position = value_of(prefix);
        search->cut.tie_share = shift == 0 ? wanted_below / in_doubt : 0;
        size_t kept = 0;
        for (size_t c = 0; c < count; c++) {
            candidates[kept] = candidates[c];
            kept += (candidates[c].key ^ prefix) >> shift == 0;
        }
        count = kept;
    }
    free(candidates);
}

static bool is_above_cut(const void *element, const void *context)
{
    const Point *point = element;
    const Search *search = context;
    return !below_cut(&search->cut, team_middle(search->team), point->position[search->cut.axis], &point->id);
}

/* Each rank helps to find the cuts of its own teams, and then hears of the others. */
static void cut_by_weight(Orb *orb, const Bodies *bodies, Balance balance, const float *cost,
                          const Box *bounds)
{
    const size_t count = bodies->count < POINTS ? bodies->count : POINTS;
    Search search = {.points = {make_points(bodies, balance, cost, count), count, sizeof(Point)},
                     .centre = {bounds->low[0], bounds->low[1], bounds->low[2]}};
    OrbCut own = orb->cuts[comm_rank()];
    for (search.team = team_of_all(); team_size(search.team) > 1; search.team = team_own_half(search.team)) {
        search.cut = orb->cuts[team_middle(search.team)];
        choose_axis(&search);
        find_cut(&search);
        if (team_middle(search.team) == comm_rank())
            own = search.cut;
        if (team_size(search.team) > 2)
            team_sort(search.team, &search.points, is_above_cut, &search);
    }
    free(search.points.data);
    comm_gather_one(&own, orb->cuts, sizeof own);
}

static void cut_by_volume(Orb *orb, Team team, Box box)
{
    if (team_size(team) < 2)
        return;
    int axis = 0;
    for (int k = 1; k < 3; k++)
        if (box.high[k] - box.low[k] > box.high[axis] - box.low[axis])
            axis = k;
    const double position = box.low[axis] + (box.high[axis] - box.low[axis]) *
                                                team_size(team_half(team, false)) / team_size(team);
    orb->cuts[team_middle(team)] = (OrbCut){.axis = axis, .position = position};
    Box lower = box;
    lower.high[axis] = box.low[axis] = position;
    cut_by_volume(orb, team_half(team, false), lower);
    cut_by_volume(orb, team_half(team, true), box);
}

static Box own_domain(const Orb *orb)
{
    Box box = {{-INFINITY, -INFINITY, -INFINITY}, {INFINITY, INFINITY, INFINITY}};
    for (Team team = team_of_all(); team_size(team) > 1; team = team_own_half(team)) {
        const OrbCut *cut = &orb->cuts[team_middle(team)];
        if (comm_rank() < team_middle(team))
            box.high[cut->axis] = fmin(box.high[cut->axis], cut->position);
        else
            box.low[cut->axis] = fmax(box.low[cut->axis], cut->position);
    }
    return box;
}

static int owner_of(const Orb *orb, Team team, const Bodies *bodies, size_t i)
{
    while (team_size(team) > 1) {
        const OrbCut *cut = &orb->cuts[team_middle(team)];
        team = team_half(team,
                         !below_cut(cut, team_middle(team), bodies->position[cut->axis][i], &bodies->id[i]));
    }
    return team.first;
}

bool orb_balance(Orb *orb, Bodies *bodies, Balance balance, const float *cost, const Box *bounds,
                 Error *error)
{
    const Team all = team_of_all();
    if (team_size(all) == 1)
        return true;
    if (balance == BALANCE_VOLUME)
        cut_by_volume(orb, all, *bounds);
    else
        cut_by_weight(orb, bodies, balance, cost, bounds);
    const Box own = own_domain(orb);
    const int self = comm_rank();
    int32_t *destination = (int32_t *)bodies->potential;
#pragma omp parallel for if (bodies->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < bodies->count; i++) {
        bool inside = true;
        for (int k = 0; k < 3; k++)
            inside &= (bodies->position[k][i] > own.low[k]) & (bodies->position[k][i] < own.high[k]);
        destination[i] = inside ? self : owner_of(orb, all, bodies, i);
    }
    return migrate(bodies, destination, error);
}
