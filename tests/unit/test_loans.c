/* Substeps whose active bodies are all on one or two ranks.  Ranks: 5 */
#include <math.h>

#include "core/random.h"
#include "mpi/loan_plan.h"
#include "trial.h"

/* Those of the first rank, and every other one of the last. Returns the imbalance. */
static double compute_crowded(Trial *trial)
{
    const Bodies *bodies = trial->bodies;
    for (size_t i = 0; i < bodies->count; i++)
        bodies->level[i] = comm_rank() == 0 || (comm_rank() == comm_size() - 1 && i % 2);
    compute(trial, (GravityRequest){1, .refit = true});
    return gravity_interactions(trial->gravity).imbalance;
}

/* Where a body's pull on itself matters, or the sinks fall into several groups. */
static const char *const awkward[] = {"disc in halo", "heavily softened",   "unsoftened",
                                      "pile",         "tracers in a shell", "dominant mass"};

START_TEST(lent_sinks_get_their_forces_and_potentials)
{
    Trial *trial = trial_start(shape_named(awkward[_i]),
                               (GravitySettings){.loans = LOANS_YES, .kernel = (Kernel)(_i % 2)});
    const double imbalance = compute_crowded(trial);
    const Errors errors = errors_of(trial, 1);
    ck_assert_msg(errors.worst < 5e-3 && errors.potential < 3e-3, "%s: worst %g, potential %g", trial->name,
                  errors.worst, errors.potential);
    if (comm_size() >= 5) /* without loans it would be 3.3 */
        ck_assert_msg(imbalance < 2.8, "%s: imbalance %g", trial->name, imbalance);
    trial_end(trial);
}
END_TEST

START_TEST(lent_sinks_feel_their_images)
{
    Trial *trial =
        trial_start(shape_named("cube"), (GravitySettings){.loans = LOANS_YES, .box = 1, .mesh = 16});
    const double imbalance = compute_crowded(trial);
    ck_assert(imbalance < 2.8 || comm_size() < 5);
    assert_promise(trial, 1);
    trial_end(trial);
}
END_TEST

START_TEST(loans_even_the_load_and_threads_change_no_bit)
{
    Shape shape = shapes[1];
    shape.count = 25000;
    Trial *trials[2];
    for (int t = 0; t < 2; t++) {
        omp_set_num_threads(1 + 2 * t);
        trials[t] = trial_start(&shape, (GravitySettings){.loans = LOANS_YES});
        ck_assert_double_lt(compute_crowded(trials[t]), 1.5);
    }
    omp_set_num_threads(1);
    assert_same_bits(trials[0], trials[1]);
    trial_end(trials[0]);
    trial_end(trials[1]);
}
END_TEST

START_TEST(a_plan_lowers_the_greatest_load_and_no_rank_both_lends_and_borrows)
{
    enum { MOST = 40 };
    uint64_t seed = (uint64_t)comm_rank() << 32;
    for (int trial = 0; trial < 400; trial++) {
        const int ranks = 1 + trial % MOST;
        const bool cramped = trial % 3 == 0;
        Burden burdens[MOST];
        double after[MOST], memory[MOST] = {0}, greatest = 0, mean = 0;
        for (int r = 0; r < ranks; r++) {
            after[r] = 1e9 * pow(random_fraction(seed++), trial % 7);
            burdens[r] = (Burden){after[r], after[r] * (cramped ? random_fraction(seed++) : 100)};
            greatest = fmax(greatest, after[r]);
            mean += after[r] / ranks;
        }
        const LoanPlan plan = loan_plan(burdens, ranks);
        ck_assert(plan.count < (size_t)ranks && (plan.count > 0 || cramped || greatest < 1.5 * mean));
        for (const Loan *loan = plan.loans; loan < plan.loans + plan.count; loan++) {
            ck_assert(after[loan->lender] <= burdens[loan->lender].load);
            ck_assert(after[loan->borrower] >= burdens[loan->borrower].load);
            after[loan->lender] -= loan->load;
            after[loan->borrower] += loan->load;
            memory[loan->borrower] += loan->load / burdens[loan->lender].most;
        }
        for (int r = 0; r < ranks && plan.count; r++) {
            ck_assert(after[r] >= 0 && after[r] <= 0.85 * greatest && memory[r] < 1.001);
            ck_assert(cramped || after[r] <= 1.2 * mean + 0.2 * greatest);
        }
        free(plan.loans);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, lent_sinks_get_their_forces_and_potentials, 0,
                        sizeof awkward / sizeof *awkward);
    tcase_add_test(tests, lent_sinks_feel_their_images);
    tcase_add_test(tests, loans_even_the_load_and_threads_change_no_bit);
    tcase_add_test(tests, a_plan_lowers_the_greatest_load_and_no_rank_both_lends_and_borrows);
}
