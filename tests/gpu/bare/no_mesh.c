/* What the solver needs of src/pm, on a host that has no FFTW. Its systems have no mesh. */
#include <stdlib.h>

#include "pm/long_range.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

size_t mesh_quick_side(size_t cells) { abort(); }
LongRangeMesh *long_range_create(size_t side, bool periodic, double split_scale) { abort(); }
void long_range_destroy(LongRangeMesh *mesh) { abort(); }

void long_range_compute(LongRangeMesh *mesh, const Cloud *cloud, const double *mass, double per_mass,
                        float *const fields[LONG_FIELDS])
{
    abort();
}
