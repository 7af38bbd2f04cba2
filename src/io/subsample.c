#include "io/subsample.h"

#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "core/random.h"
#include "mpi/exact_mean.h"

static double chance_of(double mass, double mean_mass, double fraction)
{
    return mass > mean_mass ? fmin(1, fraction * mass / mean_mass) : fraction;
}

Bodies *subsample_of(const Bodies *bodies, double fraction)
{
    const double mean_mass = exact_mean(bodies->mass, NULL, (Span){0, bodies->count});
    uint32_t *kept = memory_allocate(bodies->count, sizeof *kept);
    size_t count = 0;
    for (size_t i = 0; i < bodies->count; i++)
        if (random_fraction(bodies->id[i]) < chance_of(bodies->mass[i], mean_mass, fraction))
            kept[count++] = (uint32_t)i;
    Bodies *sample = bodies_select(bodies, kept, count);
    for (size_t s = 0; s < count; s++) {
        sample->mass[s] /= chance_of(sample->mass[s], mean_mass, fraction);
        sample->potential[s] = bodies->potential[kept[s]];
        for (int k = 0; k < 3; k++)
            sample->acceleration[k][s] = bodies->acceleration[k][kept[s]];
    }
    free(kept);
    return sample;
}
