/* The solver's own tests, on the GPU, and tests of what only the GPU does. With GPU_TESTS=quick, which suits
 * the emulator, each shape is tried in fewer ways. */
#include "../unit/suite.h"
#include "analysis/members.h"
#include "device.h"
#include "integrators/integrator.h"

void add_cpu_tests(TCase *tests);
#define add_tests add_cpu_tests
#include "../unit/test_gravity.c" /* NOLINT(bugprone-suspicious-include) */
#undef add_tests

static Gpu *gpu;
static bool quick;

/* Over one rank and three, each shape meets both kernels. */
START_TEST(keeps_the_promise_with_alternate_kernels)
{
    const Kernel kernel = (Kernel)((_i + comm_size() / 2) % 2);
    try_promise(&shapes[_i], (GravitySettings){.device = DEVICE_GPU, .kernel = kernel});
}
END_TEST

START_TEST(keeps_the_promise_in_every_order)
{
    const double accuracy[] = {1e-2, 1e-4, 1e-5};
    const char *const names[] = {"disc in halo", "line", "binaries"};
    try_promise(shape_named(names[_i]), (GravitySettings){.accuracy = accuracy[_i]});
}
END_TEST

/* The second has so little room that most sinks must leave their sources to their parts. */
START_TEST(any_tuning_keeps_the_promise)
{
    const GpuTuning usual = gpu->tuning, tunings[] = {{1, 1024, 16, 1, 4096, 5000, 0, 0, 32},
                                                      {1, 512, 32, 1, 64, 999, 2, 1000, 32},
                                                      {1, 4096, 16, 3, 4096, 1 << 20, 1e9F, 2, 32}};
    gpu->tuning = tunings[_i];
    try_promise(shape_named((const char *[]){"nested clumps", "plummer", "escaper"}[_i]),
                (GravitySettings){0});
    gpu->tuning = usual;
}
END_TEST

/* Under the emulator, each launch runs its lanes and blocks in another order than the last. Nor does it
 * matter which warp takes which sinks. */
START_TEST(results_repeat_bit_for_bit)
{
    const GpuTuning usual = gpu->tuning;
    gpu->tuning.batches = 1; /* so that all warps but one must wait for offers */
    gpu->tuning.largest_batch = 4096;
    Trial *first = trial_start(&shapes[0], (GravitySettings){0});
    for (unsigned again = 0; again < 2; again++) {
        gpu->tuning.spare_jobs = 100 * again;
        Trial *next = trial_start(&shapes[0], (GravitySettings){0});
        ck_assert(gpu->latest.handovers > 0);
        assert_same_bits(first, next);
        trial_end(next);
    }
    trial_end(first);
    gpu->tuning = usual;
}
END_TEST

/* A bad tree gives right forces, only slowly. Barnes-Hut's count depends only on the tree, and on the
 * size of the sinks. */
START_TEST(trees_are_as_good_as_those_of_the_cpu)
{
    const char *const names[] = {"plummer", "clump in a void", "nested clumps", "escaper", "cube", "cusp"};
    Shape shape = *shape_named(names[_i]);
    shape.count = quick ? 5003 : 30011;
    const GpuTuning usual = gpu->tuning;
    gpu->tuning.sink_leaf = LEAF_SIZE;
    double interactions[2];
    for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
        Trial *trial = trial_start(&shape, (GravitySettings){.solver = SOLVER_TREE,
                                                             .theta = 0.7,
                                                             .device = on_gpu ? DEVICE_GPU : DEVICE_CPU});
        ck_assert(strcmp(gravity_state(trial->gravity)->device, on_gpu ? "gpu" : "cpu") == 0);
        interactions[on_gpu] = gravity_interactions(trial->gravity).total;
        trial_end(trial);
    }
    gpu->tuning = usual;
    ck_assert_msg(interactions[1] < 1.15 * interactions[0], "%s: %g against %g", shape.name, interactions[1],
                  interactions[0]);
}
END_TEST

/* The bodies have moved since the host last saw them, so whatever it failed to ask for would be wrong. */
START_TEST(the_host_takes_only_the_subtrees_that_other_ranks_need)
{
    const GpuTuning usual = gpu->tuning;
    Shape shape = *shape_named("cube");
    shape.count = 2100 * (size_t)comm_size();
    Trial *trials[2];
    for (int fine = 0; fine < 2; fine++) {
        gpu->tuning.stub_bodies = fine ? 32 : 256;
        Trial *trial = trials[fine] = trial_start(&shape, (GravitySettings){0});
        for (size_t i = 0; i < trial->system.count; i++)
            trial->system.bodies[i].position[i % 3] *= 1.01;
        system_move(&trial->system, trial->bodies);
        for (size_t i = 0; i < trial->bodies->count; i++)
            trial->bodies->level[i] =
                fabs(trial->bodies->position[1][i] - 0.5) < 0.05 && trial->bodies->position[2][i] < 0.1;
        gpu->published_subtrees = 0;
        compute(trial, (GravityRequest){1, .refit = true});
        ck_assert(errors_of(trial, 1).worst < 5e-3);
    }
    const uint64_t copied = 32 * comm_total(gpu->published_subtrees);
    ck_assert_msg(copied > 0 && copied < shape.count / 2, "%d bodies", (int)copied);
    assert_same_bits(trials[0], trials[1]);
    trial_end(trials[0]);
    trial_end(trials[1]);
    gpu->tuning = usual;
}
END_TEST

static void take_stride(Trial *trial, bool resident, bool fetch_often, Effort *effort)
{
    for (size_t i = 0; i < trial->bodies->count; i++)
        for (int k = 0; k < 3; k++)
            trial->bodies->velocity[k][i] =
                0.5 * random_fraction(3 * trial->bodies->id[i] + (uint64_t)k) - 0.25;
    const TimeSettings time = {.adaptive = true, .step = 0.125, .eta = 0.012};
    Integrator *integrator =
        integrator_create(&(System){&time, &trial->settings, trial->bodies, trial->gravity, &trial->timers});
    integrator->may_reside = resident;
    integrator_begin_stride(integrator, time.step);
    while (!integrator_arrived(integrator)) {
        Error error = {0};
        ck_assert_msg(integrator->advance(integrator, &error), "%s", error.message);
        ck_assert((gravity_residence(trial->gravity) != NULL) == resident);
        if (fetch_often)
            gravity_fetch(trial->gravity);
    }
    gravity_fetch(trial->gravity);
    *effort = integrator->effort;
    integrator->destroy(integrator);
}

static TestBody with_black_hole(size_t i, size_t count)
{
    TestBody body = shapes[0].body(i, count);
    body.mass *= i == 5 ? 30 : 1;
    return body;
}

/* The velocities of all ranks' bodies, by ID. The caller frees them. */
static double *velocities_of(const Trial *trial)
{
    double *all = memory_zeroed(3 * trial->system.count, sizeof *all);
    for (size_t i = 0; i < trial->bodies->count; i++)
        for (size_t k = 0; k < 3; k++)
            all[3 * (trial->bodies->id[i] - FIRST_ID) + k] = trial->bodies->velocity[k][i];
    comm_sum(all, 3 * trial->system.count);
    return all;
}

/* Alone, and in a background of every kind. */
START_TEST(resident_steps_match_the_cpu_and_fetching_changes_nothing)
{
    BackgroundTerm terms[BACKGROUND_MIYAMOTO_NAGAI + 1];
    for (int model = 0; model <= BACKGROUND_MIYAMOTO_NAGAI; model++)
        terms[model] =
            (BackgroundTerm){NULL, (BackgroundModel)model, 1, 2, 0.5, 10, {model ? model : 30, 1, 0}};
    const BackgroundSettings background = {terms, _i ? sizeof terms / sizeof *terms : 0};
    const Shape shape = {"black hole", 1200, {0, 0.02}, with_black_hole};
    enum { CPU, RESIDENT, FETCHED, WAYS };
    double *velocity[WAYS];
    Effort effort[WAYS];
    for (int way = CPU; way < WAYS; way++) {
        Trial *trial = trial_start(&shape, (GravitySettings){.device = way == CPU ? DEVICE_CPU : DEVICE_GPU,
                                                             .background = background});
        take_stride(trial, way != CPU, way == FETCHED, &effort[way]);
        velocity[way] = velocities_of(trial);
        trial_end(trial);
    }
    ck_assert(effort[CPU].shortest_step < 0.125 / 3 &&
              effort[RESIDENT].shortest_step == effort[CPU].shortest_step);
    ck_assert_double_eq_tol((double)effort[RESIDENT].body_forces / (double)effort[CPU].body_forces, 1, 0.01);
    for (size_t n = 0; n < 3 * shape.count; n++)
        ck_assert_double_eq_tol(velocity[RESIDENT][n], velocity[CPU][n], 1e-4);
    ck_assert_mem_eq(velocity[RESIDENT], velocity[FETCHED], 3 * shape.count * sizeof(double));
    for (int way = CPU; way < WAYS; way++)
        free(velocity[way]);
}
END_TEST

/* Each uses the sets that the earlier ones left. A device may round differently. */
START_TEST(surveys_find_what_they_do_on_the_host)
{
    Trial *trial =
        trial_start(&(Shape){"black hole", 1203, {0, 0.02}, with_black_hole}, (GravitySettings){0});
    Bodies *bodies = trial->bodies;
    for (size_t i = 0; i < bodies->count; i++) {
        bodies->galaxy[i] = bodies->id[i] % 3 > 0;
        for (int k = 0; k < 3; k++)
            bodies->velocity[k][i] = random_fraction(3 * bodies->id[i] + (uint64_t)k);
    }
    ck_assert(gravity_settle(trial->gravity));
    const Members members[] = {members_of(bodies, NULL, 1),
                               members_of(bodies, gravity_residence(trial->gravity), 1)};
    ck_assert(members[1].total == 802);
    const double weight = (double)members[0].weight, rounding = 1e-12 * weight;
    double limits[HISTOGRAM_BINS];
    for (int shell = 0; shell < HISTOGRAM_BINS; shell++)
        limits[shell] = shell % 4 / 4.0;
    for (SurveyKind kind = SURVEY_LOTS; kind <= SURVEY_SHELLS; kind++) {
        const bool chooses = kind == SURVEY_LOTS || kind == SURVEY_POSITION || kind == SURVEY_SHELLS;
        uint64_t shells[2][HISTOGRAM_BINS] = {0};
        Findings found[2];
        Bodies *chosen[2];
        for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
            found[on_gpu] = members_survey(&members[on_gpu],
                                           (Survey){kind, kind == SURVEY_LOTS ? SET_MEMBERS : SET_CHOSEN,
                                                    chooses ? SET_CHOSEN : SET_ALL, .spacing = weight / 500,
                                                    .centre = {{0.1, 0, 0}, {0, 0.2, 0}, 1}, .scale = 0.5,
                                                    .first_shell = leading_bits(1e-6), .limits = limits,
                                                    .shells = kind == SURVEY_SHELLS ? shells[on_gpu] : NULL});
            chosen[on_gpu] = members_chosen(&members[on_gpu]);
        }
        ck_assert(comm_total(chosen[0]->count) > 50 && chosen[0]->count == chosen[1]->count);
        ck_assert_mem_eq(chosen[0]->position[2], chosen[1]->position[2], chosen[0]->count * sizeof(double));
        ck_assert(found[0].sum[FOUND_COUNT] == found[1].sum[FOUND_COUNT] &&
                  found[0].sum[FOUND_KEPT] == found[1].sum[FOUND_KEPT]);
        ck_assert_double_eq_tol(double_of_bits(found[0].greatest), double_of_bits(found[1].greatest), 1e-12);
        for (int s = 0; s < FOUND_SUMS; s++)
            ck_assert_double_eq_tol((double)(int64_t)(found[0].sum[s] - found[1].sum[s]), 0, rounding);
        for (int shell = 0; shell < HISTOGRAM_BINS; shell++)
            ck_assert_double_eq_tol((double)shells[0][shell], (double)shells[1][shell], rounding);
        bodies_destroy(chosen[0]);
        bodies_destroy(chosen[1]);
    }
    members_free(&members[0]);
    members_free(&members[1]);
    trial_end(trial);
}
END_TEST

START_TEST(all_device_memory_was_given_back) { ck_assert(gpu->peak_bytes > 0 && gpu->bytes == 0); }
END_TEST

void add_tests(TCase *tests)
{
    gpu = device_or_exit();
    quick = is_quick();
    const bool alone = comm_size() == 1;
    tcase_add_loop_test(tests, keeps_the_promise_with_alternate_kernels, 0, shape_count);
    if (quick) {
        tcase_add_loop_test(tests, keeps_the_promise_in_every_order, 0, alone ? 3 : 1);
        tcase_add_loop_test(tests, direct_sum_is_exact, 1, 3);
        tcase_add_loop_test(tests, refitted_trees_serve_any_active_set, 1, 2);
    } else {
        add_cpu_tests(tests);
    }
    if (alone) {
        tcase_add_loop_test(tests, any_tuning_keeps_the_promise, 0, 3);
        tcase_add_loop_test(tests, trees_are_as_good_as_those_of_the_cpu, 0, quick ? 3 : 6);
        tcase_add_test(tests, results_repeat_bit_for_bit);
    } else {
        tcase_add_test(tests, the_host_takes_only_the_subtrees_that_other_ranks_need);
    }
    tcase_add_loop_test(tests, resident_steps_match_the_cpu_and_fetching_changes_nothing, quick && alone,
                        quick && !alone ? 1 : 2);
    tcase_add_test(tests, surveys_find_what_they_do_on_the_host);
    tcase_add_test(tests, all_device_memory_was_given_back);
}
