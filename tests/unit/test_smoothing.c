#include <math.h>
#include <stdlib.h>

#include "analysis/smoothing.h"
#include "core/memory.h"
#include "suite.h"

enum { SIDE = 256, HALVINGS = 4, NEIGHBOURS = 16, COLUMN = 131, ROW = 118 };

/* Of a unit mass in one cell, made of this many bodies. It must keep its mass and its place. */
static double smoothed_width(float bodies)
{
    const Plane mass = {SIDE, SIDE, memory_zeroed(SIDE * SIDE, sizeof(float))};
    const Plane counts = {SIDE, SIDE, memory_zeroed(SIDE * SIDE, sizeof(float))};
    mass.values[ROW * SIDE + COLUMN] = 1;
    counts.values[ROW * SIDE + COLUMN] = bodies;
    smooth_adaptively(mass, counts, NEIGHBOURS, HALVINGS);
    double total = 0, across = 0, down = 0, variance = 0;
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            const double value = mass.values[y * SIDE + x];
            total += value;
            across += value * (x - COLUMN);
            down += value * (y - ROW);
            variance += value * (x - COLUMN) * (x - COLUMN);
        }
    }
    free(mass.values);
    free(counts.values);
    ck_assert_double_eq_tol(total, 1, 1e-5);
    ck_assert_double_lt(hypot(across, down), 0.1 * sqrt(variance));
    return sqrt(variance);
}

START_TEST(fewer_bodies_spread_further)
{
    ck_assert_double_eq_tol(smoothed_width(100 * NEIGHBOURS), 1, 1e-5);
    ck_assert_double_lt(smoothed_width(NEIGHBOURS), smoothed_width(1));
    ck_assert_double_gt(smoothed_width(1), 1 << HALVINGS);
}
END_TEST

void add_tests(TCase *tests) { tcase_add_test(tests, fewer_bodies_spread_further); }
