/* How gravity is divided between a mesh and the trees, as follows from the accuracy. Nothing is collective.
 */
#pragma once

#include "core/error.h"
#include "core/settings.h"

/* Lengths are in cells, but for the cell's own. */
typedef struct {
    double cell;
    double split_scale, cutoff;
    double accuracy; /* that it was chosen for */
    int64_t order;   /* of the assignment */
} Division;

/* r_s, in the user's units. */
static inline double division_length(const Division *division)
{
    return division->split_scale * division->cell;
}

/* Refuses what neither a box nor a mesh can do. */
bool division_check(const GravitySettings *settings, Solver solver, Error *error);

/* The cells a side among so many bodies, or 0 for no mesh. */
size_t division_side(const GravitySettings *settings, uint64_t bodies);

/* With open boundaries, the mesh must hold bodies that span `extent`. It keeps the `former` cell if it can.
 */
Division division_choose(const GravitySettings *settings, size_t side, double accuracy, double extent,
                         double former);
