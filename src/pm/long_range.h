/* The long range of gravity, erf(r / 2 r_s) / r, from a mesh. Lengths are in cells, and G is 1.
 * Every function is collective. */
#pragma once

#include <stdbool.h>

#include "pm/patch.h"

typedef struct LongRangeMesh LongRangeMesh;

/* Three components of the acceleration, and then the potential. */
enum { LONG_POTENTIAL = 3, LONG_FIELDS };

/* Without `periodic`, the mesh is padded to twice its side, and no two bodies may be farther apart along
 * an axis than the side less open_margin(). */
LongRangeMesh *long_range_create(size_t side, bool periodic, double split_scale);
void long_range_destroy(LongRangeMesh *mesh);

/* Where the padded Green's function turns round, it is blurred over so many cells. */
static inline double open_margin(double split_scale) { return 5 * split_scale; }

/* The fields at the points, whose masses count `per_mass` times. */
void long_range_compute(LongRangeMesh *mesh, const Cloud *cloud, const double *mass, double per_mass,
                        float *const fields[LONG_FIELDS]);
