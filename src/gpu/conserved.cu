/* The sums of analysis/conserved.h, for bodies that stay on the device. */
#include "gpu/replica.cuh"
#include "gpu/warp.cuh"

struct Totalling {
    Columns bodies;
    double potential_unit;
    Background background;
    double (*terms)[TERM_COUNT]; /* by warp */
};

static __global__ void __launch_bounds__(BLOCK_THREADS) terms_kernel(Totalling task)
{
    const Columns &bodies = task.bodies;
    double terms[TERM_COUNT] = {};
    for (const size_t i : own_items(bodies.count)) {
        const double x[3] = {bodies.position[0][i], bodies.position[1][i], bodies.position[2][i]};
        const double v[3] = {bodies.velocity[0][i], bodies.velocity[1][i], bodies.velocity[2][i]};
        const double fixed = background_at(task.background, bodies, i).potential; /* a pair's is shared */
        add_body_terms(bodies.mass[i], x, v, bodies.field[i].w * task.potential_unit + 2 * fixed, terms);
    }
#pragma unroll
    for (int t = 0; t < TERM_COUNT; t++) {
        const double sum = warp_sum(terms[t]);
        if (lane() == 0)
            task.terms[thread_number() / WARP][t] = sum;
    }
}

TermSums replica_sum_terms(Replica *replica)
{
    typedef double Terms[TERM_COUNT];
    const size_t warps = warps_over(replica->columns.count);
    const Totalling task = {replica->columns, replica->potential_unit, replica->background,
                            reserve<Terms>(&replica->answer, warps)};
    launch_over(terms_kernel, task.bodies.count, task);
    Terms *terms = downloaded(task.terms, warps);
    TermSums sums = {};
    for (size_t warp = 0; warp < warps; warp++)
        add_terms(&sums, terms[warp]);
    free(terms);
    return sums;
}
