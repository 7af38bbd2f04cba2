/* As much of the solver's tests as an emulated processor passes in seconds.
 */
#include "../unit/suite.h"

void add_all_tests(TCase *tests);
#define add_tests add_all_tests
#include "../unit/test_gravity.c" /* NOLINT(bugprone-suspicious-include) */
#undef add_tests

START_TEST(keeps_the_promise_with_alternate_kernels)
{
    Shape shape = shapes[_i];
    shape.count = shape.count < 900 ? shape.count : 900;
    const double accuracy[] = {1e-3, 1e-4, 1e-3, 1e-2, 1e-5};
    try_promise(&shape, (GravitySettings){.kernel = (Kernel)(_i % 2), .accuracy = accuracy[_i % 5]});
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, keeps_the_promise_with_alternate_kernels, 0, shape_count);
    tcase_add_loop_test(tests, direct_sum_is_exact, 0, 1);
    tcase_add_loop_test(tests, refitted_trees_serve_any_active_set, 0, 1);
}
