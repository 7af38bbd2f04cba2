#include "gravity/ewald.h"

#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "mpi/comm.h"

/* Both halves end where their Gaussian has fallen to exp(-EXTENT^2), which is 4e-11. */
#define EXTENT 4.9

/* In mean spacings of the bodies. The pull of a whole box would grow with its size, and its forces do not. */
#define NEAR 4

/* Bodies are summed in parts that do not depend on the threads. */
enum { MOST_PARTS = 64, LEAST_PART = 4096 };

static double near_distance(double box, uint64_t bodies)
{
    return box * fmin(NEAR / cbrt((double)bodies), 0.5);
}

EwaldSplit ewald_split(double box, uint64_t bodies)
{
    return split_for_ewald(box, EXTENT, near_distance(box, bodies));
}

double ewald_usual_pull(double box, uint64_t bodies)
{
    return 4 * M_PI * (near_distance(box, bodies) / box) / (box * box);
}

static HarmonicSums *expand_density(const Kernels *kernels, const Bodies *bodies, double box)
{
    enum { COUNT = sizeof(HarmonicSums) / sizeof(double) };
    const size_t parts =
        bodies->count < MOST_PARTS * LEAST_PART ? bodies->count / LEAST_PART + 1 : MOST_PARTS;
    double *total = memory_zeroed(COUNT, sizeof *total);
#pragma omp parallel for ordered schedule(static, 1) if (parts > 1)
    for (size_t part = 0; part < parts; part++) {
        const Span span = span_share(bodies->count, part, parts);
        double *own = memory_zeroed(COUNT, sizeof *own);
        kernels->ewald_expand(bodies, span, box, *(HarmonicSums *)own);
#pragma omp ordered
        for (size_t a = 0; a < COUNT; a++)
            total[a] += own[a];
        free(own);
    }
    comm_sum(total, COUNT);
    return (HarmonicSums *)total;
}

/* Turns the density's amplitudes into the potential's. The constant cancels the mean of the other half. */
static void apply_green(const EwaldSplit *split, HarmonicSums amplitudes)
{
    const double box = split->period, spread = pow(M_PI / (split->scale * box), 2);
    double green[MOST_WAVES * (MOST_WAVES + 1) + 1] = {-spread / (M_PI * box)};
    for (size_t square = 1; square < sizeof green / sizeof *green; square++)
        green[square] = exp(-spread * (double)square) / (M_PI * box * (double)square);
    for (int x = 0; x < HARMONICS; x++)
        for (int y = 0; y < HARMONICS; y++)
            for (int z = 0, end = harmonics_beside(x, y); z < end; z++) {
                const int square =
                    waves_of(x) * waves_of(x) + waves_of(y) * waves_of(y) + waves_of(z) * waves_of(z);
                amplitudes[x][y][z] *= green[square] * (1 << ((x > 0) + (y > 0) + (z > 0)));
            }
}

static void add_to_target(HarmonicSums potential, double box, const Target *target, ExactSum *sum)
{
    double value[3][HARMONICS], slope[3][HARMONICS] = {0};
    for (int k = 0; k < 3; k++) {
        fill_harmonics(target->position[k] / box, value[k]);
        for (int h = 1; h < HARMONICS; h++)
            slope[k][h] = 2 * M_PI / box * waves_of(h) * (h % 2 ? -value[k][h + 1] : value[k][h - 1]);
    }
    for (int x = 0; x < HARMONICS; x++)
        for (int y = 0; y < HARMONICS; y++) {
            const int end = harmonics_beside(x, y);
            double line = 0, along = 0;
#pragma omp simd reduction(+ : line, along)
            for (int z = 0; z < end; z++) {
                line += potential[x][y][z] * value[2][z];
                along += potential[x][y][z] * slope[2][z];
            }
            sum->potential += value[0][x] * value[1][y] * line;
            sum->acceleration[0] += slope[0][x] * value[1][y] * line;
            sum->acceleration[1] += value[0][x] * slope[1][y] * line;
            sum->acceleration[2] += value[0][x] * value[1][y] * along;
        }
}

void ewald_add_waves(const Kernels *kernels, const EwaldSplit *split, const Bodies *bodies,
                     const Target *targets, ExactSum *sums, size_t count)
{
    HarmonicSums *amplitudes = expand_density(kernels, bodies, split->period);
    apply_green(split, *amplitudes);
#pragma omp parallel for if (count > 1)
    for (size_t t = 0; t < count; t++)
        add_to_target(*amplitudes, split->period, &targets[t], &sums[t]);
    free(amplitudes);
}
