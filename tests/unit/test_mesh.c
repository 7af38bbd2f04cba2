/* Periodic boxes against Ewald sums, and the mesh with open boundaries.  Ranks: 1 3 */
#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "core/random.h"
#include "mpi/comm.h"
#include "suite.h"
#include "tree/kernels.h"
#include "trial.h"

#define BOX 25.0

static double uniform(size_t i, int draw) { return random_fraction(8 * i + (size_t)draw); }

static TestBody even(size_t i, size_t n)
{
    return (TestBody){{BOX * uniform(i, 0), BOX * uniform(i, 1), BOX * uniform(i, 2)}, 3.0 / n, 1};
}

static TestBody in_clump(size_t i, size_t n, double size, const double centre[3])
{
    TestBody body = even(i, n);
    for (int k = 0; k < 3; k++)
        body.position[k] = centre[k] + (body.position[k] / BOX - 0.5) * size * pow(uniform(i, 3), 2);
    return body;
}

static TestBody web(size_t i, size_t n)
{
    return i % 3 ? in_clump(i, n, 4, even(n + i % 7, n).position) : even(i, n);
}
static TestBody corner(size_t i, size_t n) { return in_clump(i, n, 6, (double[]){0, BOX, 0}); }
static TestBody speck(size_t i, size_t n)
{
    return i % 50 ? in_clump(i, n, 1e-5, (double[]){BOX, 3, 0}) : even(i, n);
}

static TestBody on_lattice(size_t i, size_t n, double shake)
{
    const size_t side = (size_t)round(cbrt((double)n)),
                 place[3] = {i % side, i / side % side, i / side / side};
    TestBody body = even(i, n);
    for (int k = 0; k < 3; k++)
        body.position[k] = BOX * ((double)place[k] + shake * (uniform(i, k) - 0.5)) / (double)side;
    return body;
}

static TestBody lattice(size_t i, size_t n) { return on_lattice(i, n, 0); }
static TestBody early(size_t i, size_t n) { return on_lattice(i, n, 0.02); }

static TestBody sheet(size_t i, size_t n)
{
    TestBody body = even(i, n);
    body.position[1] = 0;
    return body;
}

static TestBody strays(size_t i, size_t n)
{
    TestBody body = even(i, n);
    const double edges[] = {0, BOX, -1e-20, -BOX, nextafter(BOX, 0), 1000 * BOX + 1, -77.7 * BOX};
    body.position[i % 3] = i < 70 ? edges[i % 7] : body.position[i % 3];
    return body;
}

static TestBody mixed(size_t i, size_t n)
{
    TestBody body = web(i, n);
    body.type = i == 0 ? 5 : 1 + (int)(i / 3 % 3);
    body.mass *= (double[]){0, 1, 8, 0, 0, 300}[body.type];
    return body;
}

static TestBody sun(size_t i, size_t n)
{
    TestBody body = even(i, n);
    body.mass *= i ? 1 : 1e7;
    return body;
}

#define ALL(length)                                    \
    {                                                  \
        length, length, length, length, length, length \
    }

static const Shape boxes[] = {
    {"web", 1200, ALL(0.02), web},          {"clump across a corner", 900, ALL(0.01), corner},
    {"early", 1000, ALL(0.05), early},      {"mixed", 900, {0, 0.02, 0.2, 0.05, 0, 0.001}, mixed},
    {"strays", 600, ALL(0), strays},        {"even", 700, ALL(0.05), even},
    {"heavily softened", 600, ALL(4), web}, {"lattice", 729, ALL(0.05), lattice},
    {"sheet", 600, ALL(0.01), sheet},       {"speck", 600, ALL(1e-8), speck},
    {"sun", 600, ALL(0.01), sun},           {"two bodies", 2, ALL(0.01), even},
    {"one body", 1, ALL(0.01), even},
};
enum { BOX_COUNT = sizeof boxes / sizeof *boxes };

static GravitySettings periodic(GravitySettings settings)
{
    settings.box = BOX;
    settings.mesh = settings.mesh ? settings.mesh : COUNT_AUTO;
    return settings;
}

START_TEST(keeps_the_promise_in_a_box)
{
    try_promise(&boxes[_i], periodic((GravitySettings){.kernel = KERNEL_SPLINE}));
    try_promise(&boxes[_i], periodic((GravitySettings){
                                .kernel = KERNEL_PLUMMER, .accuracy = _i % 2 ? 1e-4 : 1e-2, .mesh = 40}));
}
END_TEST

START_TEST(keeps_the_promise_however_it_is_set)
{
    const GravitySettings settings[] = {{.accuracy = 1e-5},
                                        {.accuracy = 1e-1},
                                        {.cutoff = 6, .mesh = 64},
                                        {.mesh = 17},
                                        {.vectors = VECTORS_AVX2},
                                        {.vectors = VECTORS_PORTABLE},
                                        {.solver = SOLVER_TREE, .theta = 0.1}};
    if (kernels_choose(settings[_i].vectors))
        try_promise(&boxes[0], periodic(settings[_i]));
}
END_TEST

START_TEST(ewald_sums_are_exact)
{
    Trial *trial = trial_start(
        &boxes[_i], periodic((GravitySettings){.solver = SOLVER_DIRECT,
                                               .kernel = (Kernel)(_i % 2),
                                               .vectors = _i % 3 ? VECTORS_AUTO : VECTORS_PORTABLE}));
    const Errors errors = errors_of(trial, 0);
    ck_assert_msg(errors.worst < 1e-5 && errors.potential < 1e-7, "%s: %g, %g", trial->name, errors.worst,
                  errors.potential);
    trial_end(trial);
}
END_TEST

/* Of a cubic lattice in a uniform background: Nijboer & Ruijgrok 1988, J. Stat. Phys. 53, 361. */
START_TEST(one_body_has_madelungs_potential)
{
    Trial *trial =
        trial_start(&boxes[BOX_COUNT - 1], periodic((GravitySettings){.mesh = _i ? COUNT_AUTO : 32}));
    for (size_t i = 0; i < trial->bodies->count; i++)
        ck_assert_double_eq_tol(trial->bodies->potential[i] * BOX / (0.7 * 3), 2.837297479, _i ? 1e-8 : 1e-2);
    trial_end(trial);
}
END_TEST

START_TEST(bodies_are_wrapped)
{
    Trial *trial =
        trial_start(&boxes[4], periodic((GravitySettings){.solver = _i ? SOLVER_DIRECT : SOLVER_FMM}));
    for (size_t i = 0; i < trial->bodies->count; i++)
        for (int k = 0; k < 3; k++) {
            const double x = trial->bodies->position[k][i];
            ck_assert(x >= 0 && x < BOX);
            ck_assert_double_eq_tol(
                remainder(x - trial->system.bodies[trial->bodies->id[i] - FIRST_ID].position[k], BOX), 0,
                1e-14);
        }
    trial_end(trial);
}
END_TEST

/* They drift out of the box, and in the end through several. */
START_TEST(the_two_ranges_add_up_for_any_active_set)
{
    Trial *trial = trial_start(&boxes[_i], periodic((GravitySettings){0}));
    Bodies *bodies = trial->bodies;
    for (size_t i = 0; i < bodies->count; i++)
        bodies->level[i] = (uint8_t)__builtin_ctzll(random_bits(bodies->id[i]));
    for (int level = 1; level <= 3; level++) {
        for (size_t i = 0; i < trial->system.count; i++)
            trial->system.bodies[i].position[i % 3] +=
                level < 3 ? uniform(i, level) - 0.7 : BOX * (double)(i % 5);
        system_move(&trial->system, bodies);
        compute(trial, (GravityRequest){level, .range = RANGE_LONG});
        LongRange mesh = gravity_long_range(trial->gravity);
        for (size_t i = 0; i < bodies->count; i++)
            ck_assert(bodies->level[i] < level ||
                      bodies->acceleration[1][i] == mesh.unit * mesh.acceleration[1][i]);
        compute(trial,
                (GravityRequest){level, .refit = level != 2, .keep_domains = true, .range = RANGE_SHORT});
        mesh = gravity_long_range(trial->gravity);
        for (size_t i = 0; i < bodies->count; i++)
            for (int k = 0; k < 3; k++)
                bodies->acceleration[k][i] += mesh.unit * mesh.acceleration[k][i];
        const Errors errors = errors_of(trial, level);
        ck_assert_msg(errors.worst < 1e-2, "%s, level %d: %g", trial->name, level, errors.worst);
    }
    trial_end(trial);
}
END_TEST

/* The leapfrog steps a few fast bodies apart from the rest, by this force. */
START_TEST(a_part_has_the_short_range)
{
    Trial *trial = trial_start(&boxes[0], periodic((GravitySettings){0}));
    const double scale = 0.5 / gravity_state(trial->gravity)->split_scale, r = (0.3 + _i) / scale;
    Bodies *pair = bodies_select(trial->bodies, (uint32_t[]){0, 1}, comm_rank() == 0 ? 2 : 0);
    for (size_t i = 0; i < pair->count; i++) {
        pair->position[0][i] = i ? r / 2 : BOX - r / 2;
        pair->position[1][i] = pair->position[2][i] = 1;
        pair->mass[i] = 1e9;
    }
    Gravity *part = gravity_create_part(trial->gravity, pair, (uint32_t[]){0, 1});
    ck_assert(gravity_compute(part, (GravityRequest){0}, &(Error){0}));
    const double share = erfc(scale * r) + M_2_SQRTPI * scale * r * exp(-scale * r * scale * r);
    for (size_t i = 0; i < pair->count; i++)
        ck_assert_double_eq_tol(pair->acceleration[0][i] * r * r / (0.7 * pair->mass[i]),
                                pair->position[0][i] < BOX / 2 ? -share : share, 3e-4);
    gravity_destroy(part);
    bodies_destroy(pair);
    trial_end(trial);
}
END_TEST

START_TEST(an_escaper_costs_an_open_mesh_little)
{
    Shape shape = shapes[0];
    shape.count = 10000;
    Trial *with = trial_start(&shape, (GravitySettings){.mesh = 32}),
          *without = trial_start(&shape, (GravitySettings){0});
    with->system.bodies[0].position[0] = without->system.bodies[0].position[0] = 1e7;
    system_move(&with->system, with->bodies);
    system_move(&without->system, without->bodies);
    compute(with, (GravityRequest){0});
    compute(without, (GravityRequest){0});
    ck_assert_double_lt(gravity_interactions(with->gravity).total,
                        1.2 * gravity_interactions(without->gravity).total);
    for (size_t i = 0; i < with->bodies->count; i++)
        with->bodies->level[i] = (with->bodies->id[i] - FIRST_ID) % 10 == 0;
    assert_promise(with, 1);
    trial_end(with);
    trial_end(without);
}
END_TEST

START_TEST(softening_may_shrink)
{
    Trial *trial =
        trial_start(&boxes[3], periodic((GravitySettings){.solver = _i ? SOLVER_DIRECT : SOLVER_FMM}));
    for (int type = 0; type < TYPE_COUNT; type++)
        trial->settings.softening[type] = fmin(trial->settings.softening[type], 0.015);
    gravity_set_softening(trial->gravity, trial->settings.softening);
    compute(trial, (GravityRequest){0});
    assert_promise(trial, 0);
    trial_end(trial);
}
END_TEST

START_TEST(keeps_the_promise_with_open_boundaries)
{
    try_promise(&shapes[_i],
                (GravitySettings){.mesh = 24, .kernel = (Kernel)(_i % 2), .accuracy = _i % 3 ? 1e-3 : 1e-4});
}
END_TEST

START_TEST(threads_change_no_bit)
{
    Shape shape = boxes[0];
    shape.count = 15000;
    try_threads(&shape, periodic((GravitySettings){0}));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, keeps_the_promise_in_a_box, 0, BOX_COUNT);
    tcase_add_loop_test(tests, keeps_the_promise_however_it_is_set, 0, 7);
    tcase_add_loop_test(tests, ewald_sums_are_exact, 0, BOX_COUNT);
    tcase_add_loop_test(tests, one_body_has_madelungs_potential, 0, 2);
    tcase_add_loop_test(tests, bodies_are_wrapped, 0, 2);
    tcase_add_loop_test(tests, the_two_ranges_add_up_for_any_active_set, 0, 2);
    tcase_add_loop_test(tests, a_part_has_the_short_range, 0, 4);
    tcase_add_test(tests, an_escaper_costs_an_open_mesh_little);
    tcase_add_loop_test(tests, softening_may_shrink, 0, 2);
    tcase_add_loop_test(tests, keeps_the_promise_with_open_boundaries, 0, shape_count);
    tcase_add_test(tests, threads_change_no_bit);
}
