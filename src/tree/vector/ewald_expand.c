/* The density's amplitudes, for the Fourier half of an Ewald sum. Lanes hold different bodies. */
#include "tree/vector/entries.h"

/* Their weights stay in registers. */
enum { VECTORS = 12, BLOCK = VECTORS * DOUBLE_LANES };

static void expand_block(const Bodies *bodies, Span block, double period, HarmonicSums amplitudes)
{
    vdouble value[3][HARMONICS][VECTORS] = {0};
    for (size_t b = 0; b < block.end - block.first; b++)
        for (int k = 0; k < 3; k++) {
            double own[HARMONICS];
            fill_harmonics(bodies->position[k][block.first + b] / period, own);
            for (int h = 0; h < HARMONICS; h++)
                value[k][h][b / DOUBLE_LANES][b % DOUBLE_LANES] =
                    own[h] * (k ? 1 : bodies->mass[block.first + b]);
        }
    for (int x = 0; x < HARMONICS; x++)
        for (int y = 0; y < HARMONICS; y++) {
            vdouble weight[VECTORS];
            for (int v = 0; v < VECTORS; v++)
                weight[v] = value[0][x][v] * value[1][y][v];
            for (int z = 0, end = harmonics_beside(x, y); z < end; z++) {
                vdouble sums[2] = {0};
#pragma GCC unroll 16
                for (int v = 0; v < VECTORS; v++)
                    sums[v % 2] += weight[v] * value[2][z][v];
                sums[0] += sums[1];
                double sum = 0;
#pragma omp simd reduction(+ : sum)
                for (int lane = 0; lane < DOUBLE_LANES; lane++)
                    sum += sums[0][lane];
                amplitudes[x][y][z] += sum;
            }
        }
}

void FOR_ISA(ewald_expand)(const Bodies *bodies, Span run, double period, HarmonicSums amplitudes)
{
    for (size_t i = run.first; i < run.end; i += BLOCK)
        expand_block(bodies, (Span){i, i + BLOCK < run.end ? i + BLOCK : run.end}, period, amplitudes);
}
