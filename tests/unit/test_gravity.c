/* The force on every body against an independent sum.  Ranks: 1 3 8 */
#include <math.h>
#include <stdlib.h>

#include "core/random.h"
#include "mpi/comm.h"
#include "suite.h"
#include "tree/kernels.h"
#include "trial.h"

START_TEST(keeps_the_promise_for_every_shape)
{
    try_promise(&shapes[_i], (GravitySettings){.kernel = KERNEL_SPLINE});
    try_promise(&shapes[_i], (GravitySettings){.kernel = KERNEL_PLUMMER});
}
END_TEST

START_TEST(keeps_the_promise_at_every_accuracy)
{
    try_promise(&shapes[_i], (GravitySettings){.accuracy = 1e-2, .kernel = (Kernel)(_i % 2)});
    try_promise(&shapes[_i], (GravitySettings){.accuracy = 1e-4, .kernel = (Kernel)((_i + 1) % 2)});
    try_promise(&shapes[_i], (GravitySettings){.accuracy = 1e-5, .kernel = (Kernel)(_i % 2)});
}
END_TEST

static TestBody submerged_knots(size_t i, size_t n)
{
    TestBody body = {.mass = pow(10, 4 * random_fraction(n + i)), .type = 1};
    for (size_t k = 0; k < 3; k++)
        body.position[k] = random_fraction(3 * (n * n + i / 20) + k);
    return body;
}

/* The spline is not smooth at zero, which matters to a high order where source and sink overlap. */
START_TEST(keeps_the_promise_deep_within_the_spline)
{
    const Shape shape = {"submerged knots", _i ? 600 : 1100, {0, _i ? 16 : 10}, submerged_knots};
    try_promise(&shape, (GravitySettings){.accuracy = 1e-5, .kernel = KERNEL_SPLINE});
}
END_TEST

static TestBody slanted_line(size_t i, size_t n)
{
    const double along = (double)i / (double)(n - 1);
    return (TestBody){{1.36366 * along, 5.43876 * along, 4.87277 * along}, 1.0 / n, 1};
}

START_TEST(keeps_the_promise_after_the_first_check)
{
    const Shape shape = {"slanted line", 1658, {0, 0.030762}, slanted_line};
    Trial *trial = trial_start(&shape, (GravitySettings){.kernel = KERNEL_PLUMMER});
    compute(trial, (GravityRequest){0});
    assert_promise(trial, 0);
    trial_end(trial);
}
END_TEST

START_TEST(keeps_the_promise_with_narrower_vectors)
{
    for (Vectors vectors = VECTORS_AVX2; vectors <= VECTORS_PORTABLE; vectors++)
        if (kernels_choose(vectors))
            try_promise(&shapes[_i], (GravitySettings){.vectors = vectors,
                                                       .accuracy = _i % 3 ? 1e-3 : 1e-4,
                                                       .kernel = (Kernel)((_i + vectors) % 2)});
}
END_TEST

START_TEST(direct_sum_is_exact)
{
    Trial *trial =
        trial_start(&shapes[_i], (GravitySettings){.solver = SOLVER_DIRECT,
                                                   .kernel = (Kernel)(_i % 2),
                                                   .vectors = _i % 3 ? VECTORS_AUTO : VECTORS_PORTABLE});
    const Errors errors = errors_of(trial, 0);
    ck_assert_msg(errors.worst < 1e-10 && errors.potential < 1e-8, "%s: %g, %g", trial->name, errors.worst,
                  errors.potential);
    trial_end(trial);
}
END_TEST

/* Monopoles about the centre of mass err as the square of the angle, or faster as their errors cancel. */
START_TEST(barnes_hut_converges_and_knows_its_error)
{
    double previous = 0.1;
    for (int halving = 0; halving < 3; halving++) {
        Trial *trial =
            trial_start(&shapes[_i], (GravitySettings){.solver = SOLVER_TREE, .theta = ldexp(0.6, -halving)});
        const double p99 = errors_of(trial, 0).p99;
        ck_assert_msg(p99 < previous / 2.5 && p99 > previous / 100, "p99 %g after %g", p99, previous);
        ck_assert_double_eq_tol(gravity_state(trial->gravity)->error.p99 / p99, 1, 0.3);
        previous = p99;
        trial_end(trial);
    }
}
END_TEST

START_TEST(refitted_trees_serve_any_active_set)
{
    Trial *trial = trial_start(&shapes[_i], (GravitySettings){0});
    for (size_t i = 0; i < trial->bodies->count; i++) /* half of the bodies, a quarter, and so on */
        trial->bodies->level[i] = (uint8_t)__builtin_ctzll(random_bits(trial->bodies->id[i]));
    for (int level = 1; level <= 13; level += 3) {
        for (size_t i = 0; i < trial->system.count; i++)
            trial->system.bodies[i].position[i % 3] *= 1.05;
        system_move(&trial->system, trial->bodies);
        compute(trial, (GravityRequest){level, .refit = level != 4});
        size_t active = 0;
        for (size_t i = 0; i < trial->bodies->count; i++)
            active += trial->bodies->level[i] >= level;
        ck_assert_uint_eq(gravity_state(trial->gravity)->active_count, active);
        const Errors errors = errors_of(trial, level);
        ck_assert_msg(errors.worst < 5e-3, "%s, level %d: %g", trial->name, level, errors.worst);
    }
    trial_end(trial);
}
END_TEST

START_TEST(every_body_may_change_rank)
{
    Trial *trial = trial_start(&shapes[0], (GravitySettings){.balance = (Balance)_i});
    for (size_t i = 0; i < trial->system.count; i++)
        for (int k = 0; k < 3; k++)
            trial->system.bodies[i].position[k] *= -1;
    system_move(&trial->system, trial->bodies);
    compute(trial, (GravityRequest){0});
    assert_promise(trial, 0);
    uint64_t ids = 0;
    for (size_t i = 0; i < trial->bodies->count; i++)
        ids += trial->bodies->id[i] - FIRST_ID;
    ck_assert_uint_eq(comm_total(ids), trial->system.count * (trial->system.count - 1) / 2);
    if (trial->settings.balance == BALANCE_BODIES)
        ck_assert_double_eq_tol((double)trial->bodies->count, (double)trial->system.count / comm_size(), 3);
    trial_end(trial);
}
END_TEST

START_TEST(interactions_are_balanced)
{
    Shape shape = shapes[_i];
    shape.count = 30000;
    Trial *trial = trial_start(&shape, (GravitySettings){0});
    compute(trial, (GravityRequest){0});
    ck_assert_double_lt(gravity_interactions(trial->gravity).imbalance, 1.05);
    trial_end(trial);
}
END_TEST

START_TEST(threads_change_no_bit)
{
    Shape shape = shapes[1];
    shape.count = 20000 * (size_t)(comm_size() > 1 ? 3 : 2);
    try_threads(&shape, (GravitySettings){0});
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, keeps_the_promise_for_every_shape, 0, shape_count);
    tcase_add_test(tests, keeps_the_promise_after_the_first_check);
    tcase_add_loop_test(tests, keeps_the_promise_deep_within_the_spline, 0, 2);
    tcase_add_loop_test(tests, keeps_the_promise_at_every_accuracy, 0, comm_size() < 8 ? shape_count : 3);
    tcase_add_loop_test(tests, keeps_the_promise_with_narrower_vectors, 0,
                        comm_size() == 1 ? shape_count : 2);
    tcase_add_loop_test(tests, direct_sum_is_exact, 0, shape_count);
    tcase_add_loop_test(tests, barnes_hut_converges_and_knows_its_error, 0, 1);
    tcase_add_loop_test(tests, refitted_trees_serve_any_active_set, 0, 5);
    tcase_add_loop_test(tests, every_body_may_change_rank, 0, 3);
    tcase_add_loop_test(tests, interactions_are_balanced, 0, 2);
    tcase_add_test(tests, threads_change_no_bit);
}
