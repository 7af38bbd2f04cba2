/* Enough ranks for spheres among the cuts, and for groups of two sizes.  Ranks: 33 */
#include <math.h>

#include "core/random.h"
#include "mpi/circle.h"
#include "mpi/level_weights.h"
#include "trial.h"

START_TEST(keeps_the_promise_on_many_ranks)
{
    const char *const names[] = {"disc in halo", "cusp", "escaper", "pile", "tracers in a shell"};
    try_promise(shape_named(names[_i]), (GravitySettings){.kernel = (Kernel)(_i % 2)});
}
END_TEST

/* What all ranks but the last send, for the sinks of a level. */
static double bytes_of_others(Trial *trial, int level)
{
    *comm_traffic() = (Traffic){0};
    compute(trial, (GravityRequest){level, .refit = true});
    double bytes = comm_rank() == comm_size() - 1 ? 0 : comm_traffic()->bytes;
    comm_sum(&bytes, 1);
    return bytes;
}

/* Its boxes surround the core, of which it needs no more than a few nodes. */
START_TEST(the_last_rank_has_the_outskirts_and_is_not_sent_the_core)
{
    Shape shape = shapes[0];
    shape.count = 66000;
    Trial *trial = trial_start(&shape, (GravitySettings){.loans = LOANS_NO});
    const Bodies *bodies = trial->bodies;
    const bool last = comm_rank() == comm_size() - 1;
    double inmost = INFINITY, farthest_of_first = 0;
    for (size_t i = 0; i < bodies->count; i++) {
        const double radius =
            hypot(hypot(bodies->position[0][i], bodies->position[1][i]), bodies->position[2][i]);
        inmost = last ? fmin(inmost, radius) : inmost;
        farthest_of_first = comm_rank() == 0 ? fmax(farthest_of_first, radius) : 0;
    }
    comm_min(&inmost, 1);
    comm_max(&farthest_of_first, 1);
    ck_assert_double_gt(inmost, 2 * farthest_of_first);

    /* Only the last rank has sinks, so all answers go to it. */
    for (size_t i = 0; i < bodies->count; i++)
        bodies->level[i] = last;
    const double tops = bytes_of_others(trial, 2), bytes = bytes_of_others(trial, 1) - tops;
    ck_assert_double_lt(bytes, 0.25 * 4 * sizeof(double) * (double)shape.count);
    ck_assert_double_lt(errors_of(trial, 1).p99, 1e-3);
    trial_end(trial);
}
END_TEST

START_TEST(sinks_are_lent_between_groups)
{
    Shape shape = shapes[0];
    shape.count = 33000;
    Trial *trial = trial_start(&shape, (GravitySettings){0});
    for (size_t i = 0; i < trial->bodies->count; i++)
        trial->bodies->level[i] = comm_rank() < 4;
    compute(trial, (GravityRequest){1, .refit = true});
    ck_assert_double_lt(gravity_interactions(trial->gravity).imbalance, 0.6 * comm_size() / 4);
    assert_promise(trial, 1);
    trial_end(trial);
}
END_TEST

START_TEST(a_rank_is_the_client_of_its_proxies_who_speak_for_all_others)
{
    for (int ranks = 1 + comm_rank(); ranks < 300; ranks += comm_size()) {
        size_t proxies = 0, clients = 0;
        for (int rank = 0; rank < ranks; rank++) {
            Circle own = circle_of(rank, ranks);
            int heard = team_size(own.group), served = 0;
            for (size_t p = 0; p < own.proxy_count; p++) {
                Circle proxy = circle_of(own.proxies[p], ranks);
                heard += team_size(proxy.group);
                for (size_t c = 0; c < proxy.client_count; c++)
                    served += proxy.clients[c] == rank;
                circle_free(&proxy);
            }
            ck_assert(heard == ranks && served == (int)own.proxy_count);
            proxies += own.proxy_count;
            clients += own.client_count;
            circle_free(&own);
        }
        ck_assert_uint_eq(proxies, clients);
    }
}
END_TEST

/* The second decomposition moves the cuts of the first, and must follow bodies that have drifted. */
START_TEST(cuts_follow_the_bodies)
{
    Shape shape = shapes[0];
    shape.count = 33000;
    Trial *trial = trial_start(&shape, (GravitySettings){.balance = BALANCE_BODIES});
    const Bodies *bodies = trial->bodies;
    for (int power = -3; power <= 0; power++) {
        for (size_t i = 0; i < bodies->count; i++)
            bodies->position[0][i] *= 1 + pow(10, power);
        compute(trial, (GravityRequest){0});
        ck_assert_double_eq_tol((double)bodies->count * comm_size() / (double)shape.count, 1, 0.02);
    }
    trial_end(trial);
}
END_TEST

enum { SOME_LEVELS = 6 };

/* Of a longest step, times the ranks, if each rank has bodies of one level. */
static double step_cost(const uint64_t *cost, const double *weights)
{
    double ranks = 0, time = 0, busiest = 0;
    for (int level = SOME_LEVELS - 1; level >= 0; level--) {
        ranks += (double)cost[level] * weights[level];
        busiest = cost[level] ? fmax(busiest, 1 / weights[level]) : busiest;
        time += busiest * (level ? 1 << (level - 1) : 1);
    }
    return ranks * time;
}

START_TEST(no_other_weights_of_the_levels_are_quicker)
{
    uint64_t seed = (uint64_t)comm_rank() << 32;
    for (int trial = 0; trial < 20; trial++) {
        uint64_t cost[WEIGHED_LEVELS] = {0};
        for (int level = 0; level < SOME_LEVELS; level++)
            cost[level] = level == trial % SOME_LEVELS ? 0 : (uint64_t)pow(1e4, random_fraction(seed++));
        double best[WEIGHED_LEVELS], other[SOME_LEVELS];
        level_weights(cost, best);
        for (int change = 0; change < 100; change++) {
            for (int level = 0; level < SOME_LEVELS; level++)
                other[level] = best[level] * pow(change % 2 ? 1.1 : 10, random_fraction(seed++));
            ck_assert_double_le(step_cost(cost, best), step_cost(cost, other) * (1 + 1e-12));
        }
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, keeps_the_promise_on_many_ranks, 0, 5);
    if (comm_size() >= 32) { /* fewer are cut by planes alone, and do not lend unasked */
        tcase_add_test(tests, the_last_rank_has_the_outskirts_and_is_not_sent_the_core);
        tcase_add_test(tests, sinks_are_lent_between_groups);
    }
    tcase_add_test(tests, a_rank_is_the_client_of_its_proxies_who_speak_for_all_others);
    tcase_add_test(tests, cuts_follow_the_bodies);
    tcase_add_test(tests, no_other_weights_of_the_levels_are_quicker);
}
