#include "mpi/cut.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/bits.h"
#include "core/memory.h"
#include "mpi/comm.h"

enum { BIN_BITS = 8, BINS = 1 << BIN_BITS };

/* A cut keeps its axis until another is better by this factor, since a change moves most bodies. */
#define LOYALTY 1.5

/* Cuts are refined until this fraction of the team's weight is in doubt. */
#define PRECISION 2e-4

/* But first a cut is sought about its former place, in bins that widen with the distance from there. It is
 * interpolated in one that has at most this fraction of the weight. */
#define SMOOTH 0.015
enum { OCTAVE_BITS = 2, SIDE_BINS = BINS / 2, OCTAVES = SIDE_BINS >> OCTAVE_BITS };

/* A sphere is chosen if no axis has that share of the variance, and the mean of r^4 is above so many times
 * the squared mean of r^2. */
#define ROUND_SHARE 0.55
#define HEAVY_TAIL 2.5
enum { CORE_ROUNDS = 6 };

/* What lies outside a sphere is divided at another, by any team, until the last shell's radii are about as 1
 * to 3. The ratio of those means is then this. */
#define THICK_SHELL 1.5

/* The search of one team for its cut. Each rank has some of the team's points. */
typedef struct {
    Team team;
    Cargo points;
    Cut cut;       /* its centre stays near the points, which keeps the variance from cancelling */
    bool hollow;   /* the team has what lies outside a sphere about that centre */
    double extent; /* of all the points */
    double weight;
    double near_former[BINS]; /* the weights in those bins */
} Search;

/* Means by weight, about the cut's centre. */
typedef struct {
    double weight, offset[3], square[3], fourth;
} Moments;

/* The width of the two bins beside the former cut. */
static double least_width(const Search *search)
{
    const OrbCut *cut = &search->cut.along;
    return ldexp(cut->axis == AXIS_RADIAL ? cut->position : search->extent, 1 - OCTAVES);
}

/* The bits of a float are nearly its logarithm. */
static inline int bin_at(float widths)
{
    const float from_one = 1 + fabsf(widths);
    int32_t bits;
    memcpy(&bits, &from_one, sizeof bits);
    const int steps = (bits - (127 << 23)) >> (23 - OCTAVE_BITS);
    const int outwards = steps >= 0 && steps < SIDE_BINS ? steps : SIDE_BINS - 1;
    return widths < 0 ? SIDE_BINS - 1 - outwards : SIDE_BINS + outwards;
}

static double start_of_bin(int bin)
{
    const int steps = abs(bin - SIDE_BINS), within = steps % (1 << OCTAVE_BITS);
    return copysign(ldexp(1 + ldexp(within, -OCTAVE_BITS), steps >> OCTAVE_BITS) - 1, bin - SIDE_BINS);
}

static void fill_near_former(const Search *search, double bins[BINS])
{
    const Cut cut = search->cut;
    const double per_width = 1 / least_width(search);
    const Point *points = search->points.data;
    memset(bins, 0, BINS * sizeof *bins);
    for (const Point *p = points; p < points + search->points.count; p++)
        bins[bin_at((float)((cut_coordinate(&cut, p->position) - cut.along.position) * per_width))] +=
            p->weight;
}

/* With a finite `reach2`, points count for less beyond that squared distance. Any `bins` are summed too. */
static Moments measure(const Search *search, double reach2, double *bins)
{
    enum { WEIGHT, OFFSET, SQUARE = OFFSET + 3, FOURTH = SQUARE + 3, TERMS };
    double own[TERMS] = {0}, sums[TERMS + BINS];
    const bool damped = isfinite(reach2);
    const double *centre = search->cut.centre, per_reach2 = 1 / reach2;
    const Point *points = search->points.data;
    for (const Point *p = points; p < points + search->points.count; p++) {
        const double offset[3] = {p->position[0] - centre[0], p->position[1] - centre[1],
                                  p->position[2] - centre[2]};
        const double r2 = offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2];
        const double damping = 1 + r2 * per_reach2,
                     weight = damped ? p->weight / (damping * damping) : p->weight;
        own[WEIGHT] += weight;
        for (int k = 0; k < 3; k++) {
            own[OFFSET + k] += weight * offset[k];
            own[SQUARE + k] += weight * offset[k] * offset[k];
        }
        own[FOURTH] += weight * r2 * r2;
    }
    if (bins)
        fill_near_former(search, sums + TERMS);
    team_sum(search->team, memcpy(sums, own, sizeof own), bins ? TERMS + BINS : TERMS);
    if (bins)
        memcpy(bins, sums + TERMS, BINS * sizeof *bins);
    const double share = sums[WEIGHT] > 0 ? 1 / sums[WEIGHT] : 0;
    Moments moments = {.weight = sums[WEIGHT], .fourth = share * sums[FOURTH]};
    for (int k = 0; k < 3; k++) {
        moments.offset[k] = share * sums[OFFSET + k];
        moments.square[k] = share * sums[SQUARE + k];
    }
    return moments;
}

static double mean_square(const Moments *moments)
{
    return moments->square[0] + moments->square[1] + moments->square[2];
}

static void move_centre(Search *search, const Moments *moments)
{
    for (int k = 0; k < 3; k++)
        search->cut.centre[k] += moments->offset[k];
}

/* The mean is taken again and again, with weights that close in on it. */
static void find_core(Search *search, double reach2)
{
    for (int round = 0; round < CORE_ROUNDS && isnormal(reach2); round++) {
        const Moments moments = measure(search, reach2, NULL);
        move_centre(search, &moments);
        reach2 = mean_square(&moments);
    }
}

static bool has_tail(const Moments *moments, double ratio)
{
    return moments->fourth > ratio * mean_square(moments) * mean_square(moments);
}

static void choose_axis(Search *search, int former)
{
    Moments moments = measure(search, INFINITY, former >= 0 ? search->near_former : NULL);
    search->weight = moments.weight;
    search->cut.along.axis = 0;
    double widest = 0, favoured = 0, total = 0;
    for (int k = 0; k < 3; k++) {
        const double variance = moments.square[k] - moments.offset[k] * moments.offset[k];
        widest = fmax(widest, variance);
        total += variance;
        if (variance * (k == former ? LOYALTY : 1) > favoured) {
            favoured = variance * (k == former ? LOYALTY : 1);
            search->cut.along.axis = k;
        }
    }
    const double favour = former == AXIS_RADIAL ? sqrt(LOYALTY) : 1;
    const bool round = widest < favour * ROUND_SHARE * total;
    if (round && search->hollow && has_tail(&moments, THICK_SHELL / favour)) {
        search->cut.along.axis = AXIS_RADIAL;
        return;
    }
    move_centre(search, &moments);
    if (!round || search->hollow || team_size(search->team) < FEWEST_FOR_SPHERE)
        return;
    moments = measure(search, INFINITY, NULL);
    if (has_tail(&moments, HEAVY_TAIL / favour)) {
        search->cut.along.axis = AXIS_RADIAL;
        find_core(search, mean_square(&moments));
    }
}

/* Bins of these suit a tight clump and an escaper alike. The sum makes both zeros the same. */
static uint64_t key_of(double x) { return ordered_bits(x + 0.0); }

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

static double weight_below(const Search *search)
{
    return search->weight / team_size(search->team) * team_size(team_half(search->team, false));
}

/* For a cut that has kept its axis. */
static bool shift_position(Search *search)
{
    OrbCut *cut = &search->cut.along;
    double *bins = search->near_former, wanted_below = weight_below(search);
    if (cut->axis == AXIS_RADIAL && !search->hollow) { /* its centre has moved */
        fill_near_former(search, bins);
        team_sum(search->team, bins, BINS);
    }
    const int bin = bin_of_cut(bins, &wanted_below);
    if (!isnormal(least_width(search)) || bin == 0 || bin == BINS - 1 || bins[bin] > SMOOTH * search->weight)
        return false;
    const double start = start_of_bin(bin), share = fmin(wanted_below / bins[bin], 1);
    cut->position += least_width(search) * (start + share * (start_of_bin(bin + 1) - start));
    cut->tie_share = 0;
    return true;
}

/* Radix selection: a histogram of the next few bits of the keys, summed over the team, until little weight is
 * in doubt, or only one point's. */
static void find_position(Search *search)
{
    const Point *points = search->points.data;
    size_t count = search->points.count;
    struct Candidate {
        uint64_t key;
        double weight;
    } *candidates = memory_allocate(count, sizeof *candidates);
    for (size_t c = 0; c < count; c++)
        candidates[c] =
            (struct Candidate){key_of(cut_coordinate(&search->cut, points[c].position)), points[c].weight};
    double wanted_below = weight_below(search), in_doubt = search->weight;
    uint64_t prefix = 0;
    OrbCut *cut = &search->cut.along;
    for (int shift = 64 - BIN_BITS; shift >= 0 && in_doubt > PRECISION * search->weight; shift -= BIN_BITS) {
        double bins[BINS + 1] = {[BINS] = (double)count};
        for (size_t c = 0; c < count; c++)
            bins[candidates[c].key >> shift & (BINS - 1)] += candidates[c].weight;
        team_sum(search->team, bins, BINS + 1);
        const int bin = bin_of_cut(bins, &wanted_below);
        in_doubt = bins[bin];
        prefix |= (uint64_t)bin << shift;
        cut->position = from_ordered_bits(prefix);
        cut->tie_share = shift == 0 ? wanted_below / in_doubt : 0;
        if (bins[BINS] == 1 && shift < 64 - BIN_BITS)
            break;
        size_t kept = 0;
        for (size_t c = 0; c < count; c++) {
            candidates[kept] = candidates[c];
            kept += (candidates[c].key ^ prefix) >> shift == 0;
        }
        count = kept;
    }
    free(candidates);
}

static inline bool is_above_cut(const void *element, const void *context)
{
    const Point *point = element;
    const Search *search = context;
    return !is_below_cut(&search->cut, team_middle(search->team), point->position, &point->id);
}

Cut cut_find(Cargo points, const OrbCut *former, const Box *bounds)
{
    Search search = {.points = points, .extent = box_extent(bounds)};
    memcpy(search.cut.centre, bounds->low, sizeof bounds->low);
    Cut own = {.along = former[comm_rank()]};
    for (search.team = team_of_all(); team_size(search.team) > 1; search.team = team_own_half(search.team)) {
        const int middle = team_middle(search.team);
        search.cut.along = former[middle];
        choose_axis(&search, former[middle].axis);
        if (search.cut.along.axis != former[middle].axis || !shift_position(&search))
            find_position(&search);
        if (middle == comm_rank())
            own = search.cut;
        if (team_size(search.team) > 2)
            team_sort(search.team, &search.points, sizeof(Point), is_above_cut, &search);
        search.hollow = search.cut.along.axis == AXIS_RADIAL && comm_rank() >= middle;
    }
    free(search.points.data);
    return own;
}
