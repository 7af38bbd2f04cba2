#include "gravity/gravity.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "gravity/background.h"
#include "gravity/ewald.h"
#include "gravity/promise.h"
#include "gravity/verify.h"
#include "mpi/comm.h"

/* Up to this many bodies the direct sum is the fastest way to keep the promise. */
enum { FEW_BODIES = 512 };

/* Among fewer bodies, if evenly spaced, a slight change of the limits can alter most errors at once. So the
 * first check must not see limits that come from the first, rough walk. */
enum { FICKLE_BODIES = 32768 };

enum { SETTLING_ROUNDS = 4 };
#define SETTLED 1.03

/* A part of a system with fewer bodies on each rank would not repay setting up a GPU. */
enum { FEWEST_FOR_GPU_PART = 16384 };

struct Gravity {
    GravitySettings settings;
    Solver solver;
    Timers *timers;
    KdHeap heap;
    Residence residence;
    Direct direct;
    TreeForces tree;
    GravityState state;
    uint64_t body_count;
    double unchecked;        /* interactions since the last check, over all ranks */
    double own_unchecked;    /* those of this rank that it lacks so far */
    double checked_accuracy; /* 0 before the first check */
    int level;               /* of the latest request */
    bool started, grouped, verified;
};

Solver gravity_solver_for(const GravitySettings *settings, uint64_t bodies)
{
    const bool few = bodies <= FEW_BODIES && (settings->mesh == 0 || settings->mesh == COUNT_AUTO);
    return settings->solver == SOLVER_FMM && few ? SOLVER_DIRECT : settings->solver;
}

static size_t mesh_side(const GravitySettings *settings, uint64_t bodies)
{
    return gravity_solver_for(settings, bodies) == SOLVER_DIRECT ? 0 : division_side(settings, bodies);
}

/* Two meshes, and a patch with a quarter of its sums. Padding makes eight cells of each, with their
 * Green's function. */
double gravity_mesh_bytes(const GravitySettings *settings, uint64_t bodies)
{
    const double cells = pow((double)mesh_side(settings, bodies), 3);
    const double floats = cells * (settings->box > 0 ? 4 : 8 * 2.5 + 2) + LONG_FIELDS * (double)bodies;
    return cells > 0 ? floats * sizeof(float) : 0;
}

static Gravity *assemble(const GravitySettings *settings, const Kernels *kernels, Gpu *gpu, Method method,
                         Bodies *bodies, Timers *timers)
{
    Gravity *gravity = memory_zeroed(1, sizeof *gravity);
    gravity->settings = *settings;
    gravity->timers = timers;
    gravity->body_count = comm_total(bodies->count);
    gravity->solver = gravity_solver_for(settings, gravity->body_count);
    gravity->residence = (Residence){.gpu = gpu,
                                     .bodies = bodies,
                                     .heap = &gravity->heap,
                                     .settings = &gravity->settings,
                                     .order = method.order};
    residence_start(&gravity->residence);
    gravity->verified = !gpu || settings->box > 0; /* where every check is against the CPU's sums */
    gravity->direct = (Direct){.settings = &gravity->settings,
                               .kernels = kernels,
                               .heap = &gravity->heap,
                               .bodies = bodies,
                               .residence = &gravity->residence};
    gravity->state.device = gpu ? "gpu" : "cpu";
    gravity->state.hardware = gpu ? gpu->name : kernels->name;
    gravity->state.solver = (const char *[]){"fmm", "tree", "direct"}[gravity->solver];
    gravity->state.vectors = kernels->name;
    gravity->tree = (TreeForces){.settings = &gravity->settings,
                                 .kernels = kernels,
                                 .bodies = bodies,
                                 .timers = timers,
                                 .heap = &gravity->heap,
                                 .residence = &gravity->residence,
                                 .method = method};
    if (gravity->solver != SOLVER_DIRECT)
        tree_forces_start(&gravity->tree);
    return gravity;
}

Gravity *gravity_create(const GravitySettings *settings, Bodies *bodies, Timers *timers, Error *error)
{
    const Kernels *kernels = kernels_choose(settings->vectors);
    if (!kernels)
        error_input(error,
                    "this processor lacks the instructions that gravity.vectors asks for; leave it at auto");
    if (settings->device == DEVICE_GPU && bodies->quad.potential)
        error_input(error, "gravity.device = gpu, but GPUs have no quad precision; use cpu or auto");
    if (settings->box > 0 && bodies->quad.potential)
        error_input(error, "periodic forces have no quad precision; use time.precision = double");
    const uint64_t count = comm_total(bodies->count);
    division_check(settings, gravity_solver_for(settings, count), error);
    const size_t side = mesh_side(settings, count);
    const bool cpu_only = settings->box > 0 && gravity_solver_for(settings, count) == SOLVER_DIRECT;
    if (settings->device == DEVICE_GPU && cpu_only)
        error_input(error, "gravity.device = gpu, but only the CPU does Ewald sums; use cpu or auto");
    const bool suits_cpu = count <= FEW_BODIES || bodies->quad.potential || cpu_only;
    Gpu *gpu = residence_choose_gpu(
        settings->device == DEVICE_AUTO && suits_cpu ? DEVICE_CPU : settings->device, error);
    if (!comm_agree(error) || !kernels)
        return NULL;
    Gravity *gravity = assemble(settings, kernels, gpu, promise_first_method(settings), bodies, timers);
    if (settings->box > 0)
        gravity->direct.ewald = ewald_split(settings->box, count);
    if (side)
        mesh_forces_start(&gravity->tree.mesh, settings, side, bodies);
    return gravity;
}

Gravity *gravity_create_part(const Gravity *whole, Bodies *part, const uint32_t *origin)
{
    Gpu *gpu = whole->residence.gpu;
    if (gpu && comm_total(part->count) < FEWEST_FOR_GPU_PART * (uint64_t)comm_size())
        gpu = NULL;
    /* Stating the mesh keeps even a few bodies from the direct sum, which has no short range. */
    GravitySettings settings = whole->settings;
    settings.mesh = whole->tree.mesh.side;
    Gravity *gravity =
        assemble(&settings, whole->direct.kernels, gpu, whole->tree.method, part, whole->timers);
    gravity->verified = true;
    gravity->direct.ewald = whole->direct.ewald;
    gravity->tree.is_part = true;
    gravity->tree.lends = whole->tree.lends;
    const MeshForces *mesh = &whole->tree.mesh;
    gravity->tree.mesh =
        (MeshForces){.settings = mesh->settings, .side = mesh->side, .division = mesh->division};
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
    residence_stop(&gravity->residence);
    kdheap_free(&gravity->heap);
    free(gravity);
}

const GravityState *gravity_state(const Gravity *gravity) { return &gravity->state; }

static void report_division(Gravity *gravity)
{
    const MeshForces *mesh = &gravity->tree.mesh;
    gravity->state.mesh = mesh->side;
    gravity->state.split_scale = division_length(&mesh->division);
}

static void report_work(Gravity *gravity, double interactions)
{
    gravity->state.interactions = interactions;
    gravity->state.load =
        orb_load(interactions, (double)gravity->state.active_count + gravity->tree.loans.gained) +
        gravity->tree.overhead;
}

Interactions gravity_interactions(const Gravity *gravity)
{
    double largest = gravity->state.load;
    double sums[2] = {gravity->state.interactions, largest};
    comm_sum(sums, 2);
    comm_max(&largest, 1);
    return (Interactions){sums[0], sums[1], sums[1] > 0 ? largest * comm_size() / sums[1] : 1};
}

static bool forces_are_finite(const Gravity *gravity, Error *error)
{
    const Bodies *bodies = gravity->direct.bodies;
    /* A GPU has looked for itself, and has given the bodies back if it found any. */
    const size_t count = gravity->residence.ahead ? 0 : gravity->state.active_count;
    size_t first = SIZE_MAX;
#pragma omp parallel for reduction(min : first) if (count > THREADS_WORTHWHILE)
    for (size_t s = 0; s < count; s++) {
        const size_t i = gravity->state.active[s];
        if (!isfinite(bodies->acceleration[0][i] + bodies->acceleration[1][i] + bodies->acceleration[2][i]) &&
            i < first)
            first = i;
    }
    if (first != SIZE_MAX)
        error_failure(error,
                      "the force on body %" PRIu64
                      " overflows: it is closer to another than 1e-20 of the size of "
                      "the system; raise gravity.softening, or use gravity.solver = direct",
                      bodies->id[first]);
    timers_charge(gravity->timers, gravity->solver == SOLVER_DIRECT ? PHASE_DIRECT : PHASE_WALK);
    const bool finite = comm_agree(error);
    timers_charge(gravity->timers, PHASE_WAIT);
    return finite;
}

static bool walk(Gravity *gravity, GravityRequest request, Error *error)
{
    if (!(request.refit ? tree_forces_keep(&gravity->tree, error)
                        : tree_forces_rebuild(&gravity->tree, !request.keep_domains, error)))
        return false;
    if (request.range == RANGE_BOTH && tree_forces_has_mesh(&gravity->tree))
        tree_forces_long_range(&gravity->tree);
    tree_forces_prepare(&gravity->tree, request.level);
    tree_forces_walk(&gravity->tree);
    gravity->state.active = gravity->tree.sinks.index;
    gravity->state.active_count = gravity->tree.sinks.count;
    gravity->own_unchecked += gravity->tree.interactions;
    report_work(gravity, gravity->tree.interactions);
    return forces_are_finite(gravity, error);
}

/* The counts are whole numbers, so it does not matter when they are summed. */
static void sum_unchecked(Gravity *gravity)
{
    comm_sum(&gravity->own_unchecked, 1);
    gravity->unchecked += gravity->own_unchecked;
    gravity->own_unchecked = 0;
}

static bool check_if_due(Gravity *gravity, Error *error)
{
    sum_unchecked(gravity);
    const bool afresh = gravity->checked_accuracy != gravity->settings.accuracy;
    if (!afresh && !promise_is_due(gravity->unchecked, gravity->body_count, gravity->settings.box > 0))
        return true;
    gravity->unchecked = 0;
    gravity->checked_accuracy = gravity->settings.accuracy;
    return promise_check(&gravity->tree, &gravity->direct, afresh, &gravity->state, error);
}

static bool verify_if_due(Gravity *gravity, GravityRequest request, Error *error)
{
    if (gravity->verified || request.level > 0)
        return true;
    gravity->verified = true;
    const bool right = verify_gpu(&gravity->direct, gravity->solver, gravity->tree.mesh.side, error);
    timers_charge(gravity->timers, PHASE_CHECK);
    return right;
}

/* Domains follow the last walk's costs, which change with the domains, so at first they take a few
 * to settle. */
static bool first_walks(Gravity *gravity, GravityRequest request, Error *error)
{
    if (gravity->solver == SOLVER_FMM) {
        if (!walk(gravity, request, error))
            return false;
        promise_set_tolerance(&gravity->tree.method, &gravity->settings);
        if (gravity->body_count < FICKLE_BODIES && !walk(gravity, request, error))
            return false;
    }
    for (int round = 0; round < SETTLING_ROUNDS; round++) {
        if (!walk(gravity, request, error))
            return false;
        if (gravity->settings.balance != BALANCE_INTERACTIONS ||
            gravity_interactions(gravity).imbalance < SETTLED)
            break;
    }
    return true;
}

static bool compute_by_trees(Gravity *gravity, GravityRequest request, Error *error)
{
    const bool fresh = gravity->state.checks == 0 && !gravity->tree.is_part;
    const bool short_only = request.range == RANGE_SHORT && tree_forces_has_mesh(&gravity->tree);
    const bool checkable = request.level == 0 && !request.refit && !gravity->tree.is_part && !short_only;
    const bool done = (fresh ? first_walks : walk)(gravity, request, error) &&
                      verify_if_due(gravity, request, error) && (!checkable || check_if_due(gravity, error));
    report_work(gravity, gravity->tree.interactions);
    if (done && short_only) /* the walk's limits follow the whole force */
        tree_forces_add_mesh(&gravity->tree, -1);
    return done;
}

static Sinks select_active(Gravity *gravity, int level)
{
    const Sinks sinks = kdheap_select(&gravity->heap, gravity->direct.bodies, level);
    gravity->state.active = sinks.index;
    gravity->state.active_count = sinks.count;
    return sinks;
}

static bool compute_long_range(Gravity *gravity, GravityRequest request, Error *error)
{
    gravity_release(gravity);
    const Sinks sinks = select_active(gravity, request.level);
    for (size_t s = 0; s < sinks.count; s++) {
        const uint32_t i = sinks.index[s];
        for (int k = 0; k < 3; k++)
            sinks.bodies->acceleration[k][i] = 0;
        sinks.bodies->potential[i] = 0;
    }
    if (!tree_forces_has_mesh(&gravity->tree))
        return true;
    if (!tree_forces_keep(&gravity->tree, error))
        return false;
    tree_forces_long_range(&gravity->tree);
    mesh_forces_add(&gravity->tree.mesh, &sinks, 1);
    report_division(gravity);
    return true;
}

static bool compute_directly(Gravity *gravity, GravityRequest request, Error *error)
{
    Bodies *bodies = gravity->direct.bodies;
    if (!gravity->grouped)
        kdheap_group(&gravity->heap, bodies, gravity->settings.softening);
    if (gravity->settings.box > 0 && !request.refit && !request.keep_domains && !gravity->tree.is_part)
        wrap_bodies(bodies, gravity->settings.box);
    if (gravity->residence.gpu)
        residence_upload(&gravity->residence);
    const Sinks sinks = select_active(gravity, request.level);
    (bodies->quad.potential ? direct_compute_quad : direct_compute_double)(&gravity->direct, sinks.index,
                                                                           sinks.count);
    report_work(gravity, (double)comm_total(sinks.count) * (double)bodies->count);
    return forces_are_finite(gravity, error) && verify_if_due(gravity, request, error);
}

/* The host stores the results of the direct sum. */
static bool may_reside(const Gravity *gravity)
{
    return gravity->residence.gpu && gravity->solver != SOLVER_DIRECT;
}

bool gravity_compute(Gravity *gravity, GravityRequest request, Error *error)
{
    request.refit &= gravity->started;
    gravity->level = request.level;
    if (request.range == RANGE_LONG)
        return compute_long_range(gravity, request, error);
    gravity->residence.complete = false;
    if (!request.resident)
        gravity_release(gravity);
    if (!(gravity->solver == SOLVER_DIRECT ? compute_directly : compute_by_trees)(gravity, request, error))
        return false;
    gravity->started = gravity->grouped = true;
    report_division(gravity);
    if (request.resident && may_reside(gravity)) {
        residence_complete(&gravity->residence);
        return true;
    }
    if (gravity->residence.gpu) {
        gravity_release(gravity);
        timers_charge(gravity->timers, PHASE_DOMAINS);
    }
    background_add(&gravity->settings, gravity->direct.bodies, gravity->state.active,
                   gravity->state.active_count, 1);
    return true;
}

LongRange gravity_long_range(const Gravity *gravity)
{
    const MeshForces *mesh = &gravity->tree.mesh;
    return (LongRange){{mesh->field[0], mesh->field[1], mesh->field[2]}, mesh->unit};
}

void gravity_set_softening(Gravity *gravity, const double softening[TYPE_COUNT])
{
    gravity_release(gravity);
    memcpy(gravity->settings.softening, softening, sizeof gravity->settings.softening);
    gravity->grouped = false;
}

void gravity_fetch(Gravity *gravity) { residence_fetch(&gravity->residence); }
void gravity_release(Gravity *gravity) { residence_release(&gravity->residence); }

Residence *gravity_residence(Gravity *gravity)
{
    Residence *residence = &gravity->residence;
    if (!residence->uploaded || !residence->moving)
        return NULL;
    residence->ahead = true;
    return residence;
}

bool gravity_settle(Gravity *gravity)
{
    if (may_reside(gravity) && !gravity_residence(gravity))
        residence_settle(&gravity->residence, &gravity->tree.method, gravity->level);
    return may_reside(gravity);
}

void gravity_list_state(Gravity *gravity, Ledger *ledger)
{
    gravity_fetch(gravity);
    sum_unchecked(gravity);
    LEDGER_ADD(ledger, "gravity.unchecked", gravity->unchecked);
    LEDGER_ADD(ledger, "gravity.checked_accuracy", gravity->checked_accuracy);
    LEDGER_ADD(ledger, "gravity.checks", gravity->state.checks);
    LEDGER_ADD(ledger, "gravity.error", gravity->state.error);
    if (gravity->solver != SOLVER_DIRECT)
        tree_forces_list_state(&gravity->tree, ledger);
}

bool gravity_resume(Gravity *gravity, int level, bool same_ranks, Error *error)
{
    Method *method = &gravity->tree.method;
    if (gravity->solver == SOLVER_FMM) {
        const double tolerance = method->tolerance;
        promise_set_tolerance(method, &gravity->settings);
        if (gravity->checked_accuracy == gravity->settings.accuracy)
            method->tolerance = tolerance;
        gravity->state.tolerance = method->tolerance;
    }
    if (!same_ranks)
        return gravity_compute(
            gravity, (GravityRequest){.level = level, .range = level ? RANGE_SHORT : RANGE_BOTH}, error);
    kdheap_adopt(&gravity->heap, gravity->direct.bodies, gravity->settings.softening, method->order);
    select_active(gravity, level);
    gravity->level = level;
    gravity->started = gravity->grouped = true;
    report_division(gravity);
    return true;
}
