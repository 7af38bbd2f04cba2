/* The direct sum, a vector of sources against one target. */
#include <math.h>

#include "tree/exact_pair.h"
#include "tree/vector/entries.h"

/* Sources are taken in blocks that stay in the first cache while a few targets pass over them. */
enum { SOURCE_BLOCK = 768, TARGET_BLOCK = 32 };

/* Pairs at one position or within the spline's reach, and the last few, are left over from the vector loop.
 */
static void add_block(const Bodies *bodies, Span block, double softening, Kernel kernel, const Target *target,
                      ExactSum *sum)
{
    const double core2 = kernel == KERNEL_PLUMMER ? softening * softening : 0;
    const double close2 = kernel == KERNEL_PLUMMER ? core2 : pow(SPLINE_REACH * softening, 2);
    const double *xs = bodies->position[0], *ys = bodies->position[1], *zs = bodies->position[2];
    const double *masses = bodies->mass, at_x = target->position[0], at_y = target->position[1],
                 at_z = target->position[2];
    vdouble ax = {0}, ay = {0}, az = {0}, potential = {0}, pull = {0};
    uint16_t left_over[SOURCE_BLOCK];
    size_t left_count = 0, j = block.first;
    for (; j + DOUBLE_LANES <= block.end; j += DOUBLE_LANES) {
        const vdouble x = load_doubles(xs + j) - at_x, y = load_doubles(ys + j) - at_y,
                      z = load_doubles(zs + j) - at_z;
        vdouble r2 = x * x + (y * y + (z * z + core2)), mass = load_doubles(masses + j);
        const int close = bits_at_most(r2, close2);
        if (__builtin_expect(close, 0)) {
            const __typeof__(r2 > close2) ordinary = r2 > close2;
            mass = (vdouble)((__typeof__(ordinary))mass & ordinary);
            r2 += (vdouble)((__typeof__(ordinary))(1 - (vdouble){0}) & ~ordinary);
            for (int lanes = close; lanes; lanes &= lanes - 1)
                left_over[left_count++] =
                    (uint16_t)(j - block.first + (size_t)__builtin_ctz((unsigned)lanes));
        }
        const vdouble u = exact_inverse_root(r2), mu = mass * u, size = mu * u, f = size * u;
        ax += f * x;
        ay += f * y;
        az += f * z;
        potential += mu;
        pull += size;
    }
    for (int lane = 0; lane < DOUBLE_LANES; lane++) {
        sum->acceleration[0] += ax[lane];
        sum->acceleration[1] += ay[lane];
        sum->acceleration[2] += az[lane];
        sum->potential += potential[lane];
        sum->pull += pull[lane];
    }
    for (; j < block.end; j++)
        left_over[left_count++] = (uint16_t)(j - block.first);
    for (size_t l = 0; l < left_count; l++)
        exact_add_pair(bodies, block.first + left_over[l], softening, kernel, target, sum);
}

void FOR_ISA(exact_sum)(const Bodies *bodies, Span run, double softening, Kernel kernel,
                        const Target *targets, ExactSum *sums, size_t count)
{
#pragma omp parallel for schedule(dynamic) if (count * (run.end - run.first) > 16 * THREADS_WORTHWHILE)
    for (size_t first = 0; first < count; first += TARGET_BLOCK)
        for (size_t j = run.first; j < run.end; j += SOURCE_BLOCK)
            for (size_t t = first; t < count && t < first + TARGET_BLOCK; t++)
                add_block(bodies, (Span){j, j + SOURCE_BLOCK < run.end ? j + SOURCE_BLOCK : run.end},
                          fmax(softening, targets[t].softening), kernel, &targets[t], &sums[t]);
}
