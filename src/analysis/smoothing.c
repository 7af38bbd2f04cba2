/* On a Gaussian pyramid (Burt & Adelson 1983). Each level keeps the mass of the cells that have enough bodies
 * around them, and hands the rest to the next, whose cells are twice as wide. Then each level is blurred by
 * one of its own cells, and added to the one below. */
#include "analysis/smoothing.h"

#include <stdlib.h>

#include "core/memory.h"

static Plane plane_create(size_t width, size_t height)
{
    return (Plane){width, height, memory_allocate(width * height, sizeof(float))};
}

static size_t clamped(size_t index, int offset, size_t count)
{
    const ptrdiff_t moved = (ptrdiff_t)index + offset;
    return moved < 0 ? 0 : (size_t)moved < count ? (size_t)moved : count - 1;
}

static float *row_of(Plane plane, size_t row, int offset)
{
    return plane.values + clamped(row, offset, plane.height) * plane.width;
}

static float binomial(float a, float b, float c, float d, float e)
{
    return (a + e + 4 * (b + d) + 6 * c) / 16;
}

static void blur(Plane from, Plane to)
{
#pragma omp parallel
    {
        float *padded = memory_allocate(from.width + 4, sizeof *padded), *line = padded + 2;
#pragma omp for
        for (size_t y = 0; y < from.height; y++) {
            const float *a = row_of(from, y, -2), *b = row_of(from, y, -1), *c = row_of(from, y, 0),
                        *d = row_of(from, y, 1), *e = row_of(from, y, 2);
            for (size_t x = 0; x < from.width; x++)
                line[x] = binomial(a[x], b[x], c[x], d[x], e[x]);
            padded[0] = padded[1] = line[0];
            line[from.width] = line[from.width + 1] = line[from.width - 1];
            float *out = row_of(to, y, 0);
            for (size_t x = 0; x < from.width; x++)
                out[x] = binomial(padded[x], padded[x + 1], padded[x + 2], padded[x + 3], padded[x + 4]);
        }
        free(padded);
    }
}

/* Each cell goes to the four nearest coarse ones, in the shares that keep its place. */
static Plane coarsen(Plane fine)
{
    const Plane coarse = plane_create(fine.width / 2, fine.height / 2);
#pragma omp parallel for
    for (size_t y = 0; y < coarse.height; y++) {
        const float *rows[4] = {row_of(fine, 2 * y, -1), row_of(fine, 2 * y, 0), row_of(fine, 2 * y, 1),
                                row_of(fine, 2 * y, 2)};
        for (size_t x = 0; x < coarse.width; x++) {
            const size_t left = clamped(2 * x, -1, fine.width), right = clamped(2 * x, 2, fine.width);
            float sums[4];
            for (int r = 0; r < 4; r++)
                sums[r] = rows[r][left] + 3 * (rows[r][2 * x] + rows[r][2 * x + 1]) + rows[r][right];
            coarse.values[y * coarse.width + x] = (sums[0] + 3 * (sums[1] + sums[2]) + sums[3]) / 16;
        }
    }
    return coarse;
}

static void add_refined(Plane coarse, Plane fine)
{
#pragma omp parallel for
    for (size_t y = 0; y < fine.height; y++) {
        const float *own = row_of(coarse, y / 2, 0), *next = row_of(coarse, y / 2, y % 2 ? 1 : -1);
        float *out = row_of(fine, y, 0);
        for (size_t x = 0; x < coarse.width; x++) {
            const size_t left = clamped(x, -1, coarse.width), right = clamped(x, 1, coarse.width);
            const float middle = 3 * (3 * own[x] + next[x]);
            out[2 * x] += (middle + 3 * own[left] + next[left]) / 64;
            out[2 * x + 1] += (middle + 3 * own[right] + next[right]) / 64;
        }
    }
}

/* Leaves in `kept` the mass that stays at this level, and in `mass` the rest. The share rises over the factor
 * of four that separates two levels, so that no seams show. */
static void divide(Plane mass, Plane counts, float neighbours, Plane kept)
{
    blur(counts, kept);
#pragma omp parallel for simd
    for (size_t i = 0; i < mass.width * mass.height; i++) {
        const float share = (kept.values[i] * SMOOTHING_AREA / neighbours - 0.5F) / 1.5F;
        kept.values[i] = mass.values[i] * (share < 0 ? 0 : share > 1 ? 1 : share);
        mass.values[i] -= kept.values[i];
    }
}

void smooth_adaptively(Plane mass, Plane counts, double neighbours, int halvings)
{
    const Plane kept = plane_create(mass.width, mass.height);
    if (halvings) {
        divide(mass, counts, (float)neighbours, kept);
        const Plane coarse_mass = coarsen(mass), coarse_counts = coarsen(counts);
        smooth_adaptively(coarse_mass, coarse_counts, neighbours, halvings - 1);
        add_refined(coarse_mass, kept);
        free(coarse_mass.values);
        free(coarse_counts.values);
    } else {
        blur(mass, kept);
    }
    blur(kept, mass);
    free(kept.values);
}
