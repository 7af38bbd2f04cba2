/* Every substep waits for its busiest rank, and a rank's bodies are mostly of one level. If each rank of
 * level l has the load x_l, the n_l substeps of that level take n_l x_l, so long as x does not rise with l.
 * The ranks number the sum of cost_l / x_l, so the time is least for x_l in proportion to sqrt(cost_l / n_l).
 * Levels where that would rise are pooled, and share one load. */
#include "mpi/level_weights.h"

#include <math.h>

typedef struct {
    double cost, substeps;
    int end;
} Pool;

void level_weights(const uint64_t cost[WEIGHED_LEVELS], double weights[WEIGHED_LEVELS])
{
    Pool pools[WEIGHED_LEVELS];
    int count = 0;
    for (int level = 0; level < WEIGHED_LEVELS; level++) {
        Pool pool = {(double)cost[level], level ? ldexp(1, level - 1) : 1, level + 1};
        for (; count && pools[count - 1].cost * pool.substeps < pool.cost * pools[count - 1].substeps;
             count--) {
            pool.cost += pools[count - 1].cost;
            pool.substeps += pools[count - 1].substeps;
        }
        pools[count++] = pool;
    }
    for (int p = 0, level = 0; p < count; p++)
        for (; level < pools[p].end; level++)
            weights[level] = pools[p].cost > 0 ? sqrt(pools[p].substeps / pools[p].cost) : 0;
}
