#include "mpi/orb.h"

#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "core/threads.h"
#include "mpi/comm.h"
#include "mpi/cut.h"
#include "mpi/level_weights.h"
#include "mpi/migrate.h"

/* Cuts are chosen for so many points a rank, each standing for a run of bodies.
 * In tree order such a run is compact, so the balance is far better than a random sample's.
 * Without spheres, a halo's few outliers choose the axes, which would flip if they were sampled thinly. */
enum { FEWEST_POINTS = 2048, MOST_POINTS = 8192, RUN_BODIES = 32 };

/* No body weighs less than this fraction of the mean, which caps a rank at five times its share of bodies. */
#define LEAST_WEIGHT 0.25

/* Bodies with this share of the whole load are spread nearly as evenly as all are. */
#define EVEN_SHARE 0.85

Orb orb_create(void)
{
    Orb orb = {.cuts = memory_zeroed((size_t)comm_size(), sizeof(OrbCut))};
    for (int rank = 0; rank < comm_size(); rank++)
        orb.cuts[rank].axis = -1;
    return orb;
}

void orb_free(Orb *orb) { free(orb->cuts); }

/* Weights rise with the level, so the ranks with the longest steps get the most load. */
static int even_level(const uint64_t cost[WEIGHED_LEVELS], const double weights[WEIGHED_LEVELS],
                      double weight)
{
    uint64_t total = 0, below = 0;
    for (int level = 0; level < WEIGHED_LEVELS; level++)
        total += cost[level];
    if (weights[0] * (double)total < EVEN_SHARE * weight)
        return -1;
    int level = 0;
    while (level + 1 < WEIGHED_LEVELS && (double)(below += cost[level]) < (1 - EVEN_SHARE) * (double)total)
        level++;
    return level;
}

/* The weight of a unit of cost at each level. Returns the least weight of a body. */
static double weigh_levels(Orb *orb, const Bodies *bodies, Balance balance, const float *cost,
                           double weights[WEIGHED_LEVELS])
{
    uint64_t sums[WEIGHED_LEVELS + 1] = {0};
    const size_t count = balance == BALANCE_INTERACTIONS ? bodies->count : 0;
#pragma omp parallel for reduction(+ : sums) if (count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < count; i++)
        sums[bodies->level[i]] += (uint64_t)(int64_t)orb_load(cost[i], 1);
    sums[WEIGHED_LEVELS] = bodies->count;
    comm_sum_counts(sums, WEIGHED_LEVELS + 1);
    level_weights(sums, weights);
    double total = 0;
    for (int level = 0; level < WEIGHED_LEVELS; level++)
        total += weights[level] * (double)sums[level];
    orb->even_level = even_level(sums, weights, total);
    return total > 0 ? LEAST_WEIGHT * total / (double)sums[WEIGHED_LEVELS] : 1;
}

static Cargo make_points(Orb *orb, const Bodies *bodies, Balance balance, const float *cost)
{
    double weights[WEIGHED_LEVELS];
    const double least = weigh_levels(orb, bodies, balance, cost, weights);
    const double fewest = comm_size() < FEWEST_FOR_SPHERE ? MOST_POINTS : FEWEST_POINTS;
    const double wanted = fmin(fmax((double)bodies->count / RUN_BODIES, fewest), MOST_POINTS);
    const size_t count = (size_t)fmin(wanted, (double)bodies->count);
    Point *points = memory_allocate(2 * count, sizeof *points);
#pragma omp parallel for if (bodies->count > THREADS_WORTHWHILE)
    for (size_t p = 0; p < count; p++) {
        const Span run = span_share(bodies->count, p, count);
        const size_t i = run.first + (size_t)(random_fraction(p) * (double)(run.end - run.first));
        double weight = 0;
        if (balance == BALANCE_INTERACTIONS)
            for (size_t j = run.first; j < run.end; j++)
                weight += orb_load(cost[j], 1) * weights[bodies->level[j]];
        points[p] = (Point){{bodies->position[0][i], bodies->position[1][i], bodies->position[2][i]},
                            fmax(weight, least * (double)(run.end - run.first)),
                            bodies->id[i]};
    }
    return (Cargo){points, count, 2 * count};
}

static void cut_by_volume(Cut *cuts, Team team, Box box)
{
    if (team_size(team) < 2)
        return;
    int axis = 0;
    for (int k = 1; k < 3; k++)
        if (box.high[k] - box.low[k] > box.high[axis] - box.low[axis])
            axis = k;
    const double position = box.low[axis] + (box.high[axis] - box.low[axis]) *
                                                team_size(team_half(team, false)) / team_size(team);
    cuts[team_middle(team)].along.axis = axis;
    cuts[team_middle(team)].along.position = position;
    Box lower = box;
    lower.high[axis] = box.low[axis] = position;
    cut_by_volume(cuts, team_half(team, false), lower);
    cut_by_volume(cuts, team_half(team, true), box);
}

/* What lies within a box, and on the right side of a few spheres. */
typedef struct {
    Box box;
    struct {
        const Cut *cut;
        double outward; /* 1 or -1 */
    } spheres[TEAM_DEPTHS];
    int sphere_count;
} Domain;

static Domain own_domain(const Cut *cuts)
{
    Domain domain = {.box = {{-INFINITY, -INFINITY, -INFINITY}, {INFINITY, INFINITY, INFINITY}}};
    for (Team team = team_of_all(); team_size(team) > 1; team = team_own_half(team)) {
        const OrbCut *cut = &cuts[team_middle(team)].along;
        const bool upper = comm_rank() >= team_middle(team);
        if (cut->axis == AXIS_RADIAL) {
            domain.spheres[domain.sphere_count].cut = &cuts[team_middle(team)];
            domain.spheres[domain.sphere_count++].outward = upper ? 1 : -1;
        } else if (upper) {
            domain.box.low[cut->axis] = fmax(domain.box.low[cut->axis], cut->position);
        } else {
            domain.box.high[cut->axis] = fmin(domain.box.high[cut->axis], cut->position);
        }
    }
    return domain;
}

static inline double lesser(double a, double b) { return a < b ? a : b; }

static inline double margin_in(const Box *box, int axis, double place)
{
    return lesser(place - box->low[axis], box->high[axis] - place);
}

/* Of each body in a block, the least margin by which it is within the domain. These loops use vectors. */
enum { BLOCK = 256 };
static void measure_margins(const Domain *domain, const Bodies *bodies, Span block, double *restrict margin)
{
    const double *x = bodies->position[0] + block.first, *y = bodies->position[1] + block.first,
                 *z = bodies->position[2] + block.first;
    const Box box = domain->box;
    const size_t count = block.end - block.first;
    for (size_t i = 0; i < count; i++)
        margin[i] =
            lesser(lesser(margin_in(&box, 0, x[i]), margin_in(&box, 1, y[i])), margin_in(&box, 2, z[i]));
    for (int s = 0; s < domain->sphere_count; s++) {
        Cut cut = *domain->spheres[s].cut;
        cut.along.axis = AXIS_RADIAL; /* as it is, but the compiler should know */
        const double outward = domain->spheres[s].outward;
        for (size_t i = 0; i < count; i++)
            margin[i] =
                lesser(margin[i],
                       (cut_coordinate(&cut, (double[]){x[i], y[i], z[i]}) - cut.along.position) * outward);
    }
}

static int owner_of(const Cut *cuts, Team team, const double position[3], const uint64_t *id)
{
    while (team_size(team) > 1)
        team = team_half(team, !is_below_cut(&cuts[team_middle(team)], team_middle(team), position, id));
    return team.first;
}

static void find_owners(const Cut *cuts, const Bodies *bodies, int32_t *owners)
{
    const Domain own = own_domain(cuts);
    const Team all = team_of_all();
    const int self = comm_rank();
#pragma omp parallel for if (bodies->count > THREADS_WORTHWHILE)
    for (size_t first = 0; first < bodies->count; first += BLOCK) {
        const Span block = {first, first + BLOCK < bodies->count ? first + BLOCK : bodies->count};
        double margin[BLOCK];
        measure_margins(&own, bodies, block, margin);
        for (size_t i = first; i < block.end; i++) {
            owners[i] = self;
            if (!(margin[i - first] > 0))
                owners[i] = owner_of(
                    cuts, all,
                    (double[]){bodies->position[0][i], bodies->position[1][i], bodies->position[2][i]},
                    &bodies->id[i]);
        }
    }
}

bool orb_balance(Orb *orb, Bodies *bodies, Balance balance, const float *cost, const Box *bounds,
                 Error *error)
{
    const Team all = team_of_all();
    if (team_size(all) == 1)
        return true;
    Cut *cuts = memory_zeroed((size_t)team_size(all), sizeof *cuts);
    if (balance == BALANCE_VOLUME) {
        cut_by_volume(cuts, all, *bounds);
    } else {
        const Cargo points = make_points(orb, bodies, balance, cost);
        const Cut own = cut_find(points, orb->cuts, bounds);
        comm_gather_one(&own, cuts, sizeof own);
    }
    for (int rank = 1; rank < team_size(all); rank++)
        orb->cuts[rank] = cuts[rank].along;
    int32_t *destination = (int32_t *)bodies->potential;
    find_owners(cuts, bodies, destination);
    free(cuts);
    return migrate(bodies, destination, error);
}
