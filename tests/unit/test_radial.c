/* The spline's radial derivatives, which every expansion relies on. */
#include <math.h>

#include "suite.h"
#include "tree/lane/radial.h"

/* (1/r d/dr)^k of the Green's function, for a spline that reaches to 1. */
static double derivative(int k, double r)
{
    vfloat g[ORDER_HIGHEST + 1];
    const vfloat u = spline_derivatives(ORDER_HIGHEST, splat((float)(r * r)), splat(1 / SPLINE_REACH), g);
    return g[k][0] * pow(u[0], 2 * k + 1);
}

START_TEST(each_is_the_slope_of_the_last)
{
    const double radii[] = {0.2, 0.4, 0.6, 0.9, 1.1, 3};
    for (size_t n = 0; n < sizeof radii / sizeof *radii; n++) {
        const double r = radii[n], step = 2e-3 * r;
        const double slope = (derivative(_i, r + step) - derivative(_i, r - step)) / (2 * step * r);
        ck_assert_double_eq_tol(derivative(_i + 1, r) / slope, 1, 0.01);
    }
}
END_TEST

START_TEST(is_newtons_beyond_the_reach)
{
    double newton = 1 / 1.5;
    for (int k = 0; k <= ORDER_HIGHEST; k++) {
        ck_assert_double_eq_tol(derivative(k, 1.5) / newton, 1, 1e-5);
        newton *= -(2 * k + 1) / (1.5 * 1.5);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_is_the_slope_of_the_last, 0, ORDER_HIGHEST);
    tcase_add_test(tests, is_newtons_beyond_the_reach);
}
