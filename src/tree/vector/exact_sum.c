/* The direct sum, a vector of sources against one target. */
#include <math.h>

#include "tree/vector/entries.h"
#include "tree/vector/exact_lanes.h"

/* Pairs at one position, and the last few, are left over from the vector loop. */
void FOR_ISA(exact_add_block)(const Bodies *bodies, Span block, double softening, Kernel kernel,
                              const Target *target, ExactSum *sum)
{
    const Softened pair = softened_by(kernel, softening);
    /* Within a Plummer core, mass u^2 would overstate a pull's size. */
    const double core2 = pair.core2, close2 = close_within2(pair) + core2;
    const double *xs = bodies->position[0], *ys = bodies->position[1], *zs = bodies->position[2];
    const double *masses = bodies->mass, at_x = target->position[0], at_y = target->position[1],
                 at_z = target->position[2];
    Lanes sums = {0};
    uint16_t left_over[SOURCE_BLOCK];
    size_t left_count = 0, j = block.first;
    for (; j + DOUBLE_LANES <= block.end; j += DOUBLE_LANES) {
        const vdouble x = load_doubles(xs + j) - at_x, y = load_doubles(ys + j) - at_y,
                      z = load_doubles(zs + j) - at_z;
        const vdouble r2 = x * x + (y * y + (z * z + core2)), mass = load_doubles(masses + j);
        if (__builtin_expect(bits_at_most(r2, close2), 0)) {
            for (int same = add_close(&sums, (vdouble[]){x, y, z}, r2, mass, pair); same; same &= same - 1)
                left_over[left_count++] = (uint16_t)(j - block.first + (size_t)__builtin_ctz((unsigned)same));
            continue;
        }
        const vdouble u = exact_inverse_root(r2), mu = mass * u, size = mu * u, f = size * u;
        sums = (Lanes){sums.x + f * x, sums.y + f * y, sums.z + f * z, sums.potential + mu, sums.pull + size};
    }
    add_lanes(&sums, sum);
    for (; j < block.end; j++)
        left_over[left_count++] = (uint16_t)(j - block.first);
    for (size_t l = 0; l < left_count; l++)
        exact_add_pair(bodies->position, bodies->mass, block.first + left_over[l], softening, kernel, target,
                       sum);
}

void FOR_ISA(exact_sum)(const Bodies *bodies, Span run, double softening, Kernel kernel,
                        const Target *targets, ExactSum *sums, size_t count)
{
#pragma omp parallel for schedule(dynamic) if (count * (run.end - run.first) > 16 * THREADS_WORTHWHILE)
    for (size_t first = 0; first < count; first += TARGET_BLOCK)
        for (size_t j = run.first; j < run.end; j += SOURCE_BLOCK)
            for (size_t t = first; t < count && t < first + TARGET_BLOCK; t++)
                FOR_ISA(exact_add_block)
    (bodies, (Span){j, j + SOURCE_BLOCK < run.end ? j + SOURCE_BLOCK : run.end},
     fmax(softening, targets[t].softening), kernel, &targets[t], &sums[t]);
}
