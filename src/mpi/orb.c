#include "mpi/orb.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/random.h"
#include "core/threads.h"
#include "mpi/comm.h"
#include "mpi/migrate.h"

/* Cuts are chosen for at most this many points a rank, each standing for a run of bodies.
 * In tree order such a run is compact, so the balance is far better than a random sample's. */
enum { POINTS = 8192, BIN_BITS = 6, BINS = 1 << BIN_BITS };

/* No body weighs less than this fraction of the mean, which caps a rank at five times its share of bodies. */
#define LEAST_WEIGHT 0.25

/* A cut keeps its axis until another has this much more variance, since a change moves most bodies. */
#define AXIS_LOYALTY 1.5

/* Cuts are refined until this fraction of one rank's weight is in doubt. */
#define PRECISION 5e-4

typedef struct {
    double position[3], weight;
    uint64_t id;
    size_t domain;
} Point;

/* Ranks that are still to be divided, and the search for their cut. */
typedef struct {
    int first, end;
    double centre[3]; /* near its bodies, to keep the variance from cancelling */
    double weight, wanted_below;
    uint64_t prefix; /* the leading bits of the cut's key that are known */
    bool found;
} Domain;

static int middle_rank(int first, int end) { return first + (end - first) / 2; }

Orb orb_create(void)
{
    Orb orb = {memory_zeroed((size_t)comm_size(), sizeof(OrbCut))};
    for (int rank = 0; rank < comm_size(); rank++)
        orb.cuts[rank].axis = -1;
    return orb;
}

void orb_free(Orb *orb) { free(orb->cuts); }

static inline bool below_cut(const Orb *orb, int rank, double coordinate, const uint64_t *id)
{
    const OrbCut *cut = &orb->cuts[rank];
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
        points[p] = (Point){{bodies->position[0][i], bodies->position[1][i], bodies->position[2][i]},
                            weight,
                            bodies->id[i],
                            0};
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

typedef struct {
    Orb *orb;
    Point *points;
    Domain *domains;
    size_t point_count, domain_count;
} Level;

static OrbCut *cut_of(const Level *level, const Domain *domain)
{
    return &level->orb->cuts[middle_rank(domain->first, domain->end)];
}

static void choose_axes(const Level *level)
{
    enum { WEIGHT, SUM, SQUARES = SUM + 3, TERMS = SQUARES + 3 };
    double(*moments)[TERMS] = memory_zeroed(level->domain_count, sizeof *moments);
    for (const Point *p = level->points; p < level->points + level->point_count; p++) {
        moments[p->domain][WEIGHT] += p->weight;
        for (int k = 0; k < 3; k++) {
            const double offset = p->position[k] - level->domains[p->domain].centre[k];
            moments[p->domain][SUM + k] += p->weight * offset;
            moments[p->domain][SQUARES + k] += p->weight * offset * offset;
        }
    }
    comm_sum(*moments, level->domain_count * TERMS);
    for (size_t d = 0; d < level->domain_count; d++) {
        Domain *domain = &level->domains[d];
        OrbCut *cut = cut_of(level, domain);
        const int old_axis = cut->axis, ranks = domain->end - domain->first;
        domain->weight = moments[d][WEIGHT];
        domain->wanted_below = domain->weight * (middle_rank(0, ranks) / (double)ranks);
        domain->found = domain->weight == 0;
        cut->axis = 0;
        double widest = 0;
        for (int k = 0; k < 3 && !domain->found; k++) {
            const double mean = moments[d][SUM + k] / domain->weight;
            const double variance =
                (moments[d][SQUARES + k] / domain->weight - mean * mean) * (k == old_axis ? AXIS_LOYALTY : 1);
            domain->centre[k] += mean;
            if (variance > widest) {
                widest = variance;
                cut->axis = k;
            }
        }
    }
    free(moments);
}

/* Takes the bin in which the cut lies, whose keys have `shift` bits still unknown. */
static void narrow_search(Domain *domain, OrbCut *cut, const double *bins, int shift)
{
    int last = BINS - 1, bin = 0;
    while (last > 0 && bins[last] == 0)
        last--;
    for (; bin < last && domain->wanted_below >= bins[bin]; bin++)
        domain->wanted_below -= bins[bin];
    domain->prefix |= (uint64_t)bin << shift;
    domain->found = shift == 0 || bins[bin] <= PRECISION * domain->weight / (domain->end - domain->first);
    cut->position = value_of(domain->prefix);
    cut->tie_share = shift == 0 ? domain->wanted_below / bins[bin] : 0;
}

/* Radix selection: a histogram of the next few bits of the keys, summed over ranks, until every cut is found.
 */
static void find_cuts(const Level *level)
{
    double(*bins)[BINS] = memory_allocate(level->domain_count, sizeof *bins);
    struct Candidate {
        uint64_t key;
        double weight;
        size_t domain;
    } *candidates = memory_allocate(level->point_count, sizeof *candidates);
    size_t count = level->point_count;
    for (size_t c = 0; c < count; c++) {
        const Point *p = &level->points[c];
        const int axis = cut_of(level, &level->domains[p->domain])->axis;
        candidates[c] = (struct Candidate){key_of(p->position[axis]), p->weight, p->domain};
    }
    bool searching = true;
    for (int shift = 63 / BIN_BITS * BIN_BITS; searching; shift -= BIN_BITS) {
        memset(bins, 0, level->domain_count * sizeof *bins);
        for (size_t c = 0; c < count; c++)
            bins[candidates[c].domain][candidates[c].key >> shift & (BINS - 1)] += candidates[c].weight;
        comm_sum(*bins, level->domain_count * BINS);
        searching = false;
        for (size_t d = 0; d < level->domain_count; d++) {
            Domain *domain = &level->domains[d];
            if (!domain->found)
                narrow_search(domain, cut_of(level, domain), bins[d], shift);
            searching |= !domain->found;
        }
        size_t kept = 0;
        for (size_t c = 0; c < count; c++) {
            const Domain *domain = &level->domains[candidates[c].domain];
            candidates[kept] = candidates[c];
            kept += (candidates[c].key ^ domain->prefix) >> shift == 0;
        }
        count = kept;
    }
    free(candidates);
    free(bins);
}

/* The halves that have more than one rank, with their points. */
static void go_down(Level *level)
{
    Domain *halves = memory_allocate(2 * level->domain_count, sizeof *halves);
    size_t(*half_of)[2] = memory_allocate(level->domain_count, sizeof *half_of), half_count = 0, kept = 0;
    for (size_t d = 0; d < level->domain_count; d++) {
        const Domain *domain = &level->domains[d];
        const int ends[3] = {domain->first, middle_rank(domain->first, domain->end), domain->end};
        for (int side = 0; side < 2; side++) {
            halves[half_count] = (Domain){.first = ends[side], .end = ends[side + 1]};
            memcpy(halves[half_count].centre, domain->centre, sizeof domain->centre);
            half_of[d][side] = ends[side + 1] - ends[side] > 1 ? half_count++ : SIZE_MAX;
        }
    }
    for (size_t p = 0; p < level->point_count && half_count; p++) {
        Point point = level->points[p];
        const int middle = middle_rank(level->domains[point.domain].first, level->domains[point.domain].end);
        const double coordinate = point.position[level->orb->cuts[middle].axis];
        point.domain = half_of[point.domain][!below_cut(level->orb, middle, coordinate, &point.id)];
        level->points[kept] = point;
        kept += point.domain != SIZE_MAX;
    }
    free(half_of);
    free(level->domains);
    *level = (Level){level->orb, level->points, halves, kept, half_count};
}

static void cut_by_weight(Orb *orb, const Bodies *bodies, Balance balance, const float *cost,
                          const Box *bounds)
{
    Level level = {
        .orb = orb, .point_count = bodies->count < POINTS ? bodies->count : POINTS, .domain_count = 1};
    level.points = make_points(bodies, balance, cost, level.point_count);
    level.domains = memory_allocate(1, sizeof(Domain));
    *level.domains = (Domain){.end = comm_size(), .centre = {bounds->low[0], bounds->low[1], bounds->low[2]}};
    for (; level.domain_count; go_down(&level)) {
        choose_axes(&level);
        find_cuts(&level);
    }
    free(level.domains);
    free(level.points);
}

static void cut_by_volume(Orb *orb, int first, int end, Box box)
{
    if (end - first < 2)
        return;
    int axis = 0;
    for (int k = 1; k < 3; k++)
        if (box.high[k] - box.low[k] > box.high[axis] - box.low[axis])
            axis = k;
    const int middle = middle_rank(first, end);
    const double position =
        box.low[axis] + (box.high[axis] - box.low[axis]) * (middle - first) / (end - first);
    orb->cuts[middle] = (OrbCut){.axis = axis, .position = position};
    Box lower = box;
    lower.high[axis] = box.low[axis] = position;
    cut_by_volume(orb, first, middle, lower);
    cut_by_volume(orb, middle, end, box);
}

bool orb_balance(Orb *orb, Bodies *bodies, Balance balance, const float *cost, const Box *bounds,
                 Error *error)
{
    const int ranks = comm_size();
    if (ranks == 1)
        return true;
    if (balance == BALANCE_VOLUME)
        cut_by_volume(orb, 0, ranks, *bounds);
    else
        cut_by_weight(orb, bodies, balance, cost, bounds);
    int32_t *destination = (int32_t *)bodies->potential;
#pragma omp parallel for if (bodies->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < bodies->count; i++) {
        int first = 0;
        for (int end = ranks; end - first > 1;) {
            const int middle = middle_rank(first, end);
            if (below_cut(orb, middle, bodies->position[orb->cuts[middle].axis][i], &bodies->id[i]))
                end = middle;
            else
                first = middle;
        }
        destination[i] = first;
    }
    return migrate(bodies, destination, error);
}
