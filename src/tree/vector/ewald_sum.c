/* The real-space half of an Ewald sum: the softened law less the long range, from the nearest image of each
 * source within half a period. */
#include <math.h>

#include "tree/vector/entries.h"
#include "tree/vector/exact_lanes.h"

/* Adding and subtracting this rounds a double to a whole number. */
#define ROUNDER 0x1.8p52

/* Every fourth power makes a short chain of instructions, and the chains overlap. */
ALWAYS_INLINE vdouble ewald_polynomial(const double *powers, vdouble z)
{
    const vdouble z2 = z * z, z4 = z2 * z2;
    vdouble chain[4];
#pragma GCC unroll 32
    for (int power = EWALD_DEGREE; power >= 0; power--)
        chain[power % 4] =
            power + 4 > EWALD_DEGREE ? powers[power] - (vdouble){0} : chain[power % 4] * z4 + powers[power];
    return chain[0] + z * chain[1] + z2 * (chain[2] + z * chain[3]);
}

static void add_block(const EwaldSplit *split, const Bodies *bodies, Span block, double softening,
                      Kernel kernel, const Target *target, ExactSum *sum)
{
    const Softened pair = softened_by(kernel, softening);
    const double period = split->period, per_period = 1 / period, end2 = period * period / 4,
                 per_end2 = 1 / end2;
    const double scale = split->scale, close2 = fmax(pair.reach * pair.reach, split->near * split->near);
    const vdouble zero = {0};
    vdouble lane;
    for (int l = 0; l < DOUBLE_LANES; l++)
        lane[l] = l;
    Lanes sums = {0};
    for (size_t j = block.first; j < block.end; j += DOUBLE_LANES) {
        const vlong present = lane < (double)(block.end - j);
        vdouble offset[3], r2 = zero;
        for (int k = 0; k < 3; k++) {
            offset[k] = load_doubles(bodies->position[k] + j) - target->position[k];
            offset[k] -= period * (offset[k] * per_period + ROUNDER - ROUNDER);
            offset[k] = choose_doubles(present, offset[k], zero + period);
            r2 += offset[k] * offset[k];
        }
        if (!bits_at_most(r2, end2))
            continue;
        const vdouble mass = choose_doubles(r2 < end2, load_doubles(bodies->mass + j), zero);
        const vdouble z = 2 * per_end2 * r2 - 1;
        vdouble force = -scale * scale * scale * ewald_polynomial(split->force, z);
        vdouble potential = -scale * ewald_polynomial(split->potential, z);
        if (__builtin_expect(bits_at_most(r2, close2), 0)) {
            const vdouble before = sums.pull;
            for (int same = add_close(&sums, offset, r2 + pair.core2, mass, pair); same; same &= same - 1) {
                const int l = __builtin_ctz((unsigned)same);
                const Target moved = {{bodies->position[0][j + l] - offset[0][l],
                                       bodies->position[1][j + l] - offset[1][l],
                                       bodies->position[2][j + l] - offset[2][l]},
                                      target->softening};
                exact_add_pair(bodies->position, bodies->mass, j + l, softening, kernel, &moved, sum);
            }
            sums.pull = choose_doubles(r2 < split->near * split->near, sums.pull, before);
        } else {
            const vdouble u = exact_inverse_root(r2 + pair.core2);
            force += u * u * u;
            potential += u;
        }
        force *= mass;
        sums = (Lanes){sums.x + force * offset[0], sums.y + force * offset[1], sums.z + force * offset[2],
                       sums.potential + mass * potential, sums.pull};
    }
    add_lanes(&sums, sum);
}

void FOR_ISA(ewald_sum)(const EwaldSplit *split, const Bodies *bodies, Span run, double softening,
                        Kernel kernel, const Target *targets, ExactSum *sums, size_t count)
{
#pragma omp parallel for schedule(dynamic) if (count * (run.end - run.first) > 4 * THREADS_WORTHWHILE)
    for (size_t first = 0; first < count; first += TARGET_BLOCK)
        for (size_t j = run.first; j < run.end; j += SOURCE_BLOCK)
            for (size_t t = first; t < count && t < first + TARGET_BLOCK; t++)
                add_block(split, bodies, (Span){j, j + SOURCE_BLOCK < run.end ? j + SOURCE_BLOCK : run.end},
                          fmax(softening, targets[t].softening), kernel, &targets[t], &sums[t]);
}
