/* Where a team of ranks divides its bodies: at a plane, or at a sphere about a core. */
#pragma once

#include "core/random.h"
#include "mpi/orb.h"
#include "mpi/team.h"

enum { AXIS_RADIAL = 3 };

/* Planes through a galaxy leave pencils that reach from its core into its outskirts, and every rank is a
 * neighbour of those. Yet fewer ranks than this keep to planes, whose wedges share out the core's short
 * steps. */
enum { FEWEST_FOR_SPHERE = 32 };

typedef struct {
    OrbCut along;     /* a sphere's position is its squared radius */
    double centre[3]; /* of a sphere */
} Cut;

static inline double cut_coordinate(const Cut *cut, const double position[3])
{
    if (cut->along.axis != AXIS_RADIAL)
        return position[cut->along.axis];
    const double x = position[0] - cut->centre[0], y = position[1] - cut->centre[1],
                 z = position[2] - cut->centre[2];
    return x * x + y * y + z * z;
}

/* Of the cut just below this rank. Each cut draws afresh for ties, so that later ones divide them too. */
static inline bool is_below_cut(const Cut *cut, int rank, const double position[3], const uint64_t *id)
{
    const double coordinate = cut_coordinate(cut, position);
    if (coordinate == cut->along.position)
        return random_fraction(*id ^ random_bits((uint64_t)rank)) < cut->along.tie_share;
    return coordinate < cut->along.position;
}

/* Stands for a run of bodies. */
typedef struct {
    double position[3], weight;
    uint64_t id;
} Point;

/* Collective: the cut just below this rank, which helps to find those of all its teams. Frees the points.
 * `former` has the last cuts of all ranks, and `bounds` holds all the points. */
Cut cut_find(Cargo points, const OrbCut *former, const Box *bounds);
