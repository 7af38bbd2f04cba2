#include "gravity/promise.h"

#include <math.h>

#include "gravity/sample.h"

/* The first check sets the tolerance and later ones follow it, spending this share of the work.
 * A pair costs this much more in double precision than in the walk. */
enum { FIRST_SAMPLE = 2048, LATER_SAMPLE = 512, EXACT_PAIR_COST = 3 };
#define CHECK_SHARE 0.02

/* The sample's tail and its worst body aim at these multiples of the accuracy, which promises 1 and 20.
 * The gap covers the sample's own noise, and the bodies that it missed. */
#define TAIL_AIM 0.72
#define WORST_AIM 6.0

/* Tolerances, as multiples of the accuracy. */
#define FIRST_TOLERANCE 0.12
#define LOOSEST_TOLERANCE 0.5
#define TIGHTEST_TOLERANCE 1e-6

/* Opening angles: for convergence alone, and for the first walk. */
#define WIDEST_ANGLE 0.8F
#define FIRST_ANGLE 0.7F

/* The quickest order, as measured. */
static int order_for(double accuracy)
{
    return accuracy >= 3e-3 ? 4 : accuracy >= 2e-4 ? 5 : accuracy >= 4e-5 ? 6 : 7;
}

Method promise_first_method(const GravitySettings *settings)
{
    const bool classic = settings->solver == SOLVER_TREE;
    return (Method){.kernel = settings->kernel,
                    .order = classic ? ORDER_MONOPOLE : order_for(settings->accuracy),
                    .barnes_hut = classic,
                    .theta = classic ? (float)settings->theta : FIRST_ANGLE,
                    .tolerance = INFINITY,
                    .rounding = (float)settings->accuracy / 2};
}

void promise_set_tolerance(Method *method, double accuracy)
{
    method->theta = WIDEST_ANGLE;
    method->tolerance = FIRST_TOLERANCE * accuracy;
}

bool promise_is_due(double interactions, uint64_t bodies)
{
    return CHECK_SHARE * interactions >= EXACT_PAIR_COST * LATER_SAMPLE * (double)bodies;
}

/* The error is nearly proportional to the tolerance. Returns the factor by which that changed. */
static double adjust_tolerance(TreeForces *tree, double excess, double response)
{
    const double old = tree->method.tolerance, wanted = old * fmax(pow(excess, -response), 0.03);
    tree->method.tolerance = fmin(wanted, LOOSEST_TOLERANCE * tree->settings->accuracy);
    return tree->method.tolerance / old;
}

/* Walks again until the error is within its aim: closely at first, and later only if the promise is
 * at risk. */
static bool correct(TreeForces *tree, const Sample *sample, bool afresh, ForceError *measured, Error *error)
{
    const double accuracy = tree->settings->accuracy;
    for (int attempt = 0;; attempt++) {
        const double excess = fmax(measured->tail / TAIL_AIM, measured->worst / WORST_AIM) / accuracy;
        const bool too_loose = excess > (afresh ? 1.07 : 1.3),
                   too_tight = afresh && attempt < 3 && excess < 0.9;
        if (!too_loose && !too_tight) {
            adjust_tolerance(tree, excess, afresh ? 0 : 0.3);
            return true;
        }
        if (adjust_tolerance(tree, excess, 1.1) < 1.05 && !too_loose)
            return true;
        if (tree->method.tolerance < TIGHTEST_TOLERANCE * accuracy)
            return error_failure(
                error,
                "the force error stays at %.2g however the tree is refined, above gravity.accuracy "
                "= %g; raise that, or use gravity.solver = direct",
                measured->tail, accuracy);
        tree_forces_walk(tree);
        residence_fetch(tree->residence);
        *measured = sample_measure(sample, tree->bodies, accuracy);
    }
}

bool promise_check(TreeForces *tree, const Direct *direct, bool afresh, GravityState *state, Error *error)
{
    residence_fetch(tree->residence);
    Sample sample = sample_draw(direct, afresh ? FIRST_SAMPLE : LATER_SAMPLE, state->checks++);
    state->error = sample_measure(&sample, tree->bodies, tree->settings->accuracy);
    timers_charge(tree->timers, PHASE_CHECK);
    const bool kept = tree->method.barnes_hut || correct(tree, &sample, afresh, &state->error, error);
    state->tolerance = tree->method.barnes_hut ? 0 : tree->method.tolerance;
    sample_free(&sample);
    return kept;
}
