/* Chooses the solver, and holds the fast multipole method to its promise. */
#include "gravity/gravity.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "gravity/background.h"
#include "gravity/sample.h"
#include "gravity/tree_forces.h"
#include "mpi/comm.h"

/* Up to this many bodies the direct sum is the fastest way to keep the promise. */
enum { FEW_BODIES = 256 };

/* The first check sets the tolerance and later ones follow it, spending this share of the work.
 * A pair costs this much more in double precision than in the walk. */
enum { FIRST_SAMPLE = 2048, LATER_SAMPLE = 512, EXACT_PAIR_COST = 3 };
#define CHECK_SHARE 0.02

/* The sample's tail and its worst body aim at these multiples of the accuracy, which promises 1 and 20.
 * The gap covers the sample's own noise, and the bodies that it missed. */
#define TAIL_AIM 0.72
#define WORST_AIM 6.0

/* Tolerances, as multiples of the accuracy. */
#define FIRST_TOLERANCE TUNE[13]
#define LOOSEST_TOLERANCE TUNE[14]
#define TIGHTEST_TOLERANCE 1e-6

/* Opening angles: for convergence alone, and for the pass that supplies the first accelerations. */
#define WIDEST_ANGLE TUNE[16]
#define FIRST_ANGLE 0.55F

float TUNE[32] = {0.6, 100, 1, 2, 0, 0.25, 0.1, 1, 1.5, 3, 600, 0.1, 0.01, 0.1, 0.5, 1e-3, 0.9};

struct Gravity {
    GravitySettings settings;
    Solver solver;
    Timers *timers;
    KdHeap heap;
    Direct direct;
    TreeForces tree;
    GravityState state;
    uint64_t body_count;
    double unchecked_interactions;
    bool started;
};

static int order_for(double accuracy) { return TUNE[17] ? TUNE[17] : accuracy >= 3e-4 ? 4 : 5; }

Solver gravity_solver_for(const GravitySettings *settings, uint64_t bodies)
{
    return settings->solver == SOLVER_FMM && bodies <= FEW_BODIES ? SOLVER_DIRECT : settings->solver;
}

static Method first_method(const GravitySettings *settings)
{
    const bool classic = settings->solver == SOLVER_TREE;
    return (Method){.kernel = settings->kernel,
                    .order = classic ? ORDER_MONOPOLE : order_for(settings->accuracy),
                    .barnes_hut = classic,
                    .theta = classic ? (float)settings->theta : FIRST_ANGLE,
                    .tolerance = INFINITY,
                    .rounding = (float)settings->accuracy / 2};
}

static Gravity *assemble(const GravitySettings *settings, const Kernels *kernels, Method method, Bodies *bodies,
                         Timers *timers)
{
    Gravity *gravity = memory_zeroed(1, sizeof *gravity);
    gravity->settings = *settings;
    gravity->timers = timers;
    gravity->body_count = comm_total(bodies->count);
    gravity->solver = gravity_solver_for(settings, gravity->body_count);
    gravity->direct = (Direct){&gravity->settings, kernels, &gravity->heap, bodies};
    gravity->state.solver = (const char *[]){"fmm", "tree", "direct"}[gravity->solver];
    gravity->state.vectors = kernels->name;
    gravity->tree = (TreeForces){.settings = &gravity->settings,
                                 .kernels = kernels,
                                 .bodies = bodies,
                                 .timers = timers,
                                 .heap = &gravity->heap,
                                 .method = method};
    if (gravity->solver != SOLVER_DIRECT)
        tree_forces_start(&gravity->tree);
    return gravity;
}

Gravity *gravity_create(const GravitySettings *settings, Bodies *bodies, Timers *timers, Error *error)
{
    for (int i = 0; i < 32; i++) { char name[8] = {'T', '0' + i / 10, '0' + i % 10}; if (getenv(name)) TUNE[i] = atof(getenv(name)); }
    const Kernels *kernels = kernels_choose(settings->vectors);
    if (!kernels)
        error_input(error, "this processor lacks the instructions that gravity.vectors asks for; leave it at auto");
    if (settings->device == DEVICE_GPU)
        error_input(error, "gravity.device = gpu, but this build of Orbis has no GPU solver; use cpu or auto");
    return comm_agree(error) ? assemble(settings, kernels, first_method(settings), bodies, timers) : NULL;
}

Gravity *gravity_create_part(const Gravity *whole, Bodies *part, const uint32_t *origin)
{
    Gravity *gravity = assemble(&whole->settings, whole->direct.kernels, whole->tree.method, part, whole->timers);
    gravity->tree.is_part = true;
    for (size_t i = 0; i < part->count && gravity->solver != SOLVER_DIRECT; i++)
        gravity->tree.force_scale[i] = whole->tree.force_scale[origin[i]];
    return gravity;
}

void gravity_destroy(Gravity *gravity)
{
    if (!gravity)
        return;
    if (gravity->solver != SOLVER_DIRECT)
        tree_forces_stop(&gravity->tree);
    kdheap_free(&gravity->heap);
    free(gravity);
}

const GravityState *gravity_state(const Gravity *gravity) { return &gravity->state; }

Interactions gravity_interactions(const Gravity *gravity)
{
    double total = gravity->state.interactions, largest = total;
    comm_sum(&total, 1);
    comm_max(&largest, 1);
    return (Interactions){total, total > 0 ? largest * comm_size() / total : 1};
}

static bool forces_are_finite(const Gravity *gravity, Error *error)
{
    const Bodies *bodies = gravity->direct.bodies;
    size_t first = SIZE_MAX;
#pragma omp parallel for reduction(min : first) if (gravity->state.active_count > THREADS_WORTHWHILE)
    for (size_t s = 0; s < gravity->state.active_count; s++) {
        const size_t i = gravity->state.active[s];
        if (!isfinite(bodies->acceleration[0][i] + bodies->acceleration[1][i] + bodies->acceleration[2][i]) && i < first)
            first = i;
    }
    if (first != SIZE_MAX)
        error_failure(error,
                      "the force on body %" PRIu64 " overflows: it is closer to another than 1e-20 of the size of "
                      "the system; raise gravity.softening, or use gravity.solver = direct",
                      bodies->id[first]);
    timers_charge(gravity->timers, gravity->solver == SOLVER_DIRECT ? PHASE_DIRECT : PHASE_WALK);
    const bool finite = comm_agree(error);
    timers_charge(gravity->timers, PHASE_WAIT);
    return finite;
}

static bool walk(Gravity *gravity, Error *error)
{
    gravity->state.interactions = tree_forces_walk(&gravity->tree);
    gravity->state.active = gravity->tree.sinks.index;
    gravity->state.active_count = gravity->tree.sinks.count;
    gravity->unchecked_interactions += gravity->state.interactions;
    return forces_are_finite(gravity, error);
}

/* The measured error over its aim. */
static double excess(const Gravity *gravity)
{
    const ForceError *measured = &gravity->state.error;
    return fmax(measured->tail / TAIL_AIM, measured->worst / WORST_AIM) / gravity->settings.accuracy;
}

/* The error is nearly proportional to the tolerance. Returns the factor by which that changed. */
static double adjust_tolerance(Gravity *gravity, double response)
{
    double *tolerance = &gravity->tree.method.tolerance;
    const double old = *tolerance, wanted = old * fmax(pow(excess(gravity), -response), 0.03);
    *tolerance = fmin(wanted, LOOSEST_TOLERANCE * gravity->settings.accuracy);
    return *tolerance / old;
}

/* Walks again until the error is within its aim: closely the first time, and later only if the promise is at risk. */
static bool correct(Gravity *gravity, const Sample *sample, Error *error)
{
    const double accuracy = gravity->settings.accuracy;
    const bool first = gravity->state.checks == 0;
    for (int attempt = 0;; attempt++) {
        const bool too_loose = excess(gravity) > (first ? 1.07 : 1.3);
        const bool too_tight = first && attempt < 3 && excess(gravity) < 0.9;
        if (!too_loose && !too_tight) {
            adjust_tolerance(gravity, first ? 0 : 0.3);
            return true;
        }
        if (adjust_tolerance(gravity, 1.1) < 1.05 && !too_loose)
            return true;
        if (gravity->tree.method.tolerance < TIGHTEST_TOLERANCE * accuracy)
            return error_failure(error,
                                 "the force error stays at %.2g however the tree is refined, above gravity.accuracy "
                                 "= %g; raise that, or use gravity.solver = direct",
                                 gravity->state.error.tail, accuracy);
        if (!walk(gravity, error))
            return false;
        gravity->state.error = sample_measure(sample, gravity->tree.bodies, accuracy);
    }
}

static bool check_error(Gravity *gravity, Error *error)
{
    double unchecked = gravity->unchecked_interactions;
    comm_sum(&unchecked, 1);
    const bool first = gravity->state.checks == 0;
    if (!first && CHECK_SHARE * unchecked < EXACT_PAIR_COST * LATER_SAMPLE * (double)gravity->body_count)
        return true;
    Sample sample = sample_draw(&gravity->direct, first ? FIRST_SAMPLE : LATER_SAMPLE, gravity->state.checks);
    gravity->state.error = sample_measure(&sample, gravity->tree.bodies, gravity->settings.accuracy);
    timers_charge(gravity->timers, PHASE_CHECK);
    const bool kept = gravity->solver != SOLVER_FMM || correct(gravity, &sample, error);
    sample_free(&sample);
    gravity->state.tolerance = gravity->solver == SOLVER_FMM ? gravity->tree.method.tolerance : 0;
    gravity->state.checks++;
    gravity->unchecked_interactions = 0;
    return kept;
}

static bool evaluate_trees(Gravity *gravity, GravityRequest request, Error *error)
{
    if (!request.refit && !tree_forces_rebuild(&gravity->tree, error))
        return false;
    tree_forces_prepare(&gravity->tree, request.level);
    return walk(gravity, error);
}

static bool compute_by_trees(Gravity *gravity, GravityRequest request, Error *error)
{
    if (gravity->solver == SOLVER_FMM && isinf(gravity->tree.method.tolerance)) {
        /* The acceptance test needs accelerations to compare with, and ORB needs costs. */
        if (!evaluate_trees(gravity, request, error))
            return false;
        gravity->tree.method.theta = WIDEST_ANGLE;
        gravity->tree.method.tolerance = FIRST_TOLERANCE * gravity->settings.accuracy;
    }
    const bool checkable = request.level == 0 && !request.refit && !gravity->tree.is_part;
    return evaluate_trees(gravity, request, error) && (!checkable || TUNE[18] || check_error(gravity, error));
}

static bool compute_directly(Gravity *gravity, GravityRequest request, Error *error)
{
    Bodies *bodies = gravity->direct.bodies;
    if (!gravity->started)
        kdheap_group(&gravity->heap, bodies, gravity->settings.softening);
    const Sinks sinks = kdheap_select(&gravity->heap, bodies, request.level);
    gravity->state.active = sinks.index;
    gravity->state.active_count = sinks.count;
    (bodies->quad.potential ? direct_compute_quad : direct_compute_double)(&gravity->direct, sinks.index, sinks.count);
    gravity->state.interactions = (double)comm_total(sinks.count) * (double)bodies->count;
    return forces_are_finite(gravity, error);
}

static void add_background(const Gravity *gravity)
{
    const Bodies *bodies = gravity->direct.bodies;
#pragma omp parallel for if (gravity->state.active_count > THREADS_WORTHWHILE)
    for (size_t s = 0; s < gravity->state.active_count; s++) {
        const uint32_t i = gravity->state.active[s];
        const double position[3] = {bodies->position[0][i], bodies->position[1][i], bodies->position[2][i]};
        const BackgroundField field = background_field(&gravity->settings, position);
        for (int k = 0; k < 3; k++)
            bodies->acceleration[k][i] += field.acceleration[k];
        bodies->potential[i] += field.potential;
    }
}

bool gravity_compute(Gravity *gravity, GravityRequest request, Error *error)
{
    request.refit &= gravity->started;
    if (!(gravity->solver == SOLVER_DIRECT ? compute_directly : compute_by_trees)(gravity, request, error))
        return false;
    gravity->started = true;
    if (gravity->settings.background.count)
        add_background(gravity);
    return true;
}
