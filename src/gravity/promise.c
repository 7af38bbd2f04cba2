#include "gravity/promise.h"

#include <math.h>

#include "gravity/sample.h"
#include "mpi/comm.h"

/* The first check sets the tolerance and later ones follow it, spending this share of the work.
 * A pair costs this much more in double precision than in the walk. */
enum { FIRST_SAMPLE = 2048, LATER_SAMPLE = 512, EXACT_PAIR_COST = 3, EWALD_PAIR_COST = 5 };
#define CHECK_SHARE 0.02

/* As structure forms in a box, the tolerance that it needs falls steadily, by several times in all. So there
 * the checks are more frequent, and follow a fall at once. */
#define BOX_CHECK_SHARE 0.06

/* A box has haloes once its bodies are pulled this much harder than evenly spread ones. */
#define CLUSTERED 5

/* The sample's tail and its worst body aim at these multiples of the accuracy, which promises 1 and 20.
 * The gap covers the sample's own noise, and the bodies that it missed. */
#define TAIL_AIM 0.72
#define WORST_AIM 6.0

/* Tolerances, as multiples of the accuracy. */
#define FIRST_TOLERANCE 0.12
#define LOOSEST_TOLERANCE 0.5
#define FUTILE_TOLERANCE 0.01
#define TIGHTEST_TOLERANCE 1e-6

/* Opening angles. The first is for convergence alone. The second keeps potentials right where strong forces
 * allow distant sources large errors, as in a box's haloes; at high orders it costs nothing. */
#define WIDEST_ANGLE 0.9F
#define CAREFUL_ANGLE 0.8F
#define FIRST_ANGLE 0.7F

/* The quickest order, as measured. */
static int order_for(double accuracy)
{
    return accuracy >= 8e-3 ? 4 : accuracy >= 2e-4 ? 5 : accuracy >= 4e-5 ? 6 : 7;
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

void promise_set_tolerance(Method *method, const GravitySettings *settings)
{
    method->theta = method->order > 5 || settings->box > 0 ? CAREFUL_ANGLE : WIDEST_ANGLE;
    method->tolerance = FIRST_TOLERANCE * settings->accuracy;
}

bool promise_is_due(double interactions, uint64_t bodies, bool periodic)
{
    const double price = periodic ? EWALD_PAIR_COST / BOX_CHECK_SHARE : EXACT_PAIR_COST / CHECK_SHARE;
    return interactions >= price * LATER_SAMPLE * (double)bodies;
}

/* A box without haloes is held to what they will need, since they may form before the next check. */
static double loosest_tolerance(const TreeForces *tree, const Sample *sample)
{
    const double accuracy = tree->settings->accuracy;
    if (tree->settings->box == 0)
        return LOOSEST_TOLERANCE * accuracy;
    double excess = 0;
    for (size_t s = 0; s < sample->count; s++)
        excess += sample->exact[s].pull - CLUSTERED * tree->pull_per_mass * tree->total_mass;
    comm_sum(&excess, 1);
    return accuracy * (excess > 0 ? LOOSEST_TOLERANCE : FIRST_TOLERANCE * pow(accuracy / 1e-3, 0.2));
}

/* The error is nearly proportional to the tolerance. Returns the factor by which that changed. */
static double adjust_tolerance(TreeForces *tree, double loosest, double excess, double response)
{
    const double old = tree->method.tolerance, wanted = old * fmax(pow(excess, -response), 0.03);
    tree->method.tolerance = fmin(wanted, loosest);
    return tree->method.tolerance / old;
}

static double excess_of(const ForceError *measured, double accuracy)
{
    return fmax(measured->tail / TAIL_AIM, measured->worst / WORST_AIM) / accuracy;
}

static ForceError walk_again(TreeForces *tree, Sample *sample)
{
    tree_forces_walk(tree);
    sample_refresh(sample, tree->residence);
    return sample_measure(sample, tree->settings->accuracy);
}

/* Walks again until the error is within its aim: closely at first, and later only if the promise is
 * at risk. */
static bool correct(TreeForces *tree, Sample *sample, bool afresh, ForceError *measured, Error *error)
{
    const double accuracy = tree->settings->accuracy;
    const double loosest = loosest_tolerance(tree, sample);
    for (int attempt = 0;; attempt++) {
        const double excess = excess_of(measured, accuracy);
        const bool too_loose = excess > (afresh ? 1.07 : 1.3),
                   too_tight = afresh && attempt < 3 && excess < 0.9;
        if (!too_loose && !too_tight) {
            /* A mesh's error that cannot be lessened must not tighten the trees for ever. */
            const bool futile =
                excess > 1 && tree->mesh.side && tree->method.tolerance < FUTILE_TOLERANCE * accuracy;
            adjust_tolerance(tree, loosest, excess,
                             afresh || futile                        ? 0
                             : excess > 1 && tree->settings->box > 0 ? 1
                                                                     : 0.3);
            return true;
        }
        const double factor = adjust_tolerance(tree, loosest, excess, 1.1);
        if (factor < 1.05 && !too_loose)
            return true;
        if (tree->method.tolerance < TIGHTEST_TOLERANCE * accuracy)
            return error_failure(
                error,
                "the force error stays at %.2g however the tree is refined, above gravity.accuracy "
                "= %g; raise that, %sor use gravity.solver = direct",
                measured->tail, accuracy, tree->mesh.side ? "leave pm.mesh and pm.cutoff to Orbis, " : "");
        *measured = walk_again(tree, sample);

        /* An error that does not follow the tolerance is the mesh's, or the cut-off's. */
        const double left = excess_of(measured, accuracy);
        if (!too_loose || !tree_forces_has_mesh(tree) || left < fmax(1, excess * pow(factor, 0.3)))
            continue;
        /* Or it is the rounding of one body whose forces cancel, which is well within the promise. */
        if (measured->tail < TAIL_AIM * accuracy && measured->worst < 2 * WORST_AIM * accuracy)
            return true;
        if (mesh_forces_sharpen(&tree->mesh)) {
            tree->method.tolerance /= factor;
            tree_forces_long_range(tree);
            tree_forces_prepare(tree, 0);
            *measured = walk_again(tree, sample);
        } else if (left < 1 / TAIL_AIM) {
            return true;
        }
    }
}

/* A body's pull on itself cancels on the mesh only to rounding, so it counts among its contributions. */
static void count_own_pull(const TreeForces *tree, const Sample *sample)
{
    const double distance = division_length(&tree->mesh.division) / 4;
    for (size_t s = 0; s < sample->count; s++)
        sample->exact[s].pull += tree->settings->constant * sample->bodies->mass[s] / distance / distance;
}

bool promise_check(TreeForces *tree, const Direct *direct, bool afresh, GravityState *state, Error *error)
{
    if (tree->settings->box > 0) /* the host does Ewald sums */
        residence_fetch(tree->residence);
    Sample sample =
        sample_draw(direct, afresh ? FIRST_SAMPLE : LATER_SAMPLE, tree->total_mass, state->checks++);
    if (tree->mesh.side)
        count_own_pull(tree, &sample);
    state->error = sample_measure(&sample, tree->settings->accuracy);
    timers_charge(tree->timers, PHASE_CHECK);
    const bool kept = tree->method.barnes_hut || correct(tree, &sample, afresh, &state->error, error);
    state->tolerance = tree->method.barnes_hut ? 0 : tree->method.tolerance;
    sample_free(&sample);
    return kept;
}
