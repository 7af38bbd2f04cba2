/* One step of any Runge-Kutta method. Its stages only refit the trees, so that forces vary smoothly. */
#include <inttypes.h>

#include "core/threads.h"
#include "integrators/real/stepper.h"
#include "mpi/comm.h"

enum { MOST_ITERATIONS = 200 };

typedef struct {
    real shift, boost;
} Change;

static Change change_of(const Stepper *stepper, const Weights *weights, real step, size_t i, int k)
{
    const int stages = stepper->tableau.stages;
    real position = 0, velocity = 0;
    for (int s = 0; s < stages; s++) {
        position += weights->position[s] * stepper->stages[i * stages + s][k];
        velocity += weights->velocity[s] * stepper->stages[i * stages + s][k];
    }
    const Compensated start = stepper->start[i].velocity[k];
    return (Change){step * (weights->time * start.value + (weights->time * start.lost + step * position)),
                    step * velocity};
}

/* A body's own measure of change, which no choice of units, origin or frame affects: the speed of falling,
 * sqrt(|potential|), for velocities, and |potential| / |acceleration| for positions. */
static Extreme relative_change(const Bodies *bodies, size_t i, double shift2, double boost2)
{
    const double depth = fabs(bodies->potential[i]);
    const double change = (sqrt(shift2) * acceleration_size(bodies, i) + sqrt(boost2 * depth)) / depth;
    return (Extreme){depth > 0 ? change : 0, bodies->id[i]};
}

/* An implicit method's other stages start from the same guess. */
void FOR_REAL(runge_kutta_begin)(const Stepper *stepper)
{
    const Bodies *bodies = stepper->base.system.bodies;
    const int stages = stepper->tableau.stages;
#pragma omp parallel for if (bodies->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < bodies->count; i++)
        for (int s = 0; s < stages; s++)
            for (int k = 0; k < 3; k++)
                stepper->stages[i * stages + s][k] = REAL_COLUMNS(bodies)->acceleration[k][i];
}

typedef struct {
    Extreme change; /* of the velocities over a step, from replacing the stages' earlier values */
    double kick;    /* the velocities' whole change over a step */
} Sweep;

static bool evaluate_stage(Stepper *stepper, int s, real step, Sweep *sweep, Error *error)
{
    const Bodies *bodies = stepper->base.system.bodies;
#pragma omp parallel for if (bodies->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < bodies->count; i++)
        for (int k = 0; k < 3; k++) {
            const Start *start = &stepper->start[i];
            const real shift = change_of(stepper, &stepper->tableau.stage[s], step, i, k).shift;
            stepper_place(bodies, i, k, compensated_add(start->position[k], shift).value,
                          start->velocity[k].value);
        }
    if (!stepper_forces(stepper, true, error))
        return false;
    Extreme change = sweep->change;
    double kick = sweep->kick;
#pragma omp parallel for reduction(greatest                \
                                   : change) reduction(max \
                                                       : kick) if (bodies->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < bodies->count; i++) {
        real *stage = stepper->stages[i * stepper->tableau.stages + s];
        double boost2 = 0;
        for (int k = 0; k < 3; k++) {
            const real acceleration = REAL_COLUMNS(bodies)->acceleration[k][i];
            boost2 += pow((double)step * (double)(acceleration - stage[k]), 2);
            stage[k] = acceleration;
        }
        if (stepper->tableau.implicit) {
            change = extreme_greater(change, relative_change(bodies, i, 0, boost2));
            kick = fmax(
                kick,
                relative_change(bodies, i, 0, pow((double)step * acceleration_size(bodies, i), 2)).value);
        }
    }
    *sweep = (Sweep){change, kick};
    return true;
}

static bool sweep_stages(Stepper *stepper, real step, Sweep *sweep, Error *error)
{
    *sweep = (Sweep){0};
    for (int s = stepper->tableau.starts_at_first_stage; s < stepper->tableau.stages; s++)
        if (!evaluate_stage(stepper, s, step, sweep, error))
            return false;
    return true;
}

/* The iteration ends at the noise of the forces: where that is expected, or above it if the changes stop
 * shrinking, as when a node's acceptance flips to and fro or a close pair is far from the origin. */
bool FOR_REAL(runge_kutta_try)(Stepper *stepper, real step, Error *error)
{
    const double noise = fmax(stepper->force_error / 100, REAL_EPSILON);
    const double worst_noise = fmax(20 * stepper->force_error, sqrt(REAL_EPSILON));
    Sweep sweep;
    double previous = INFINITY;
    for (int iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
        if (!sweep_stages(stepper, step, &sweep, error))
            return false;
        if (!stepper->tableau.implicit)
            return true;
        double greatest[2] = {sweep.change.value, sweep.kick};
        comm_max(greatest, 2);
        const double change = greatest[0], kick = greatest[1];
        if (change <= noise * kick || (change >= previous && change <= worst_noise * kick))
            return true;
        previous = change;
    }
    return error_failure(error,
                         "the implicit step of %.3g does not converge for body %" PRIu64
                         "; shorten time.step or, if "
                         "it is colliding with another, raise gravity.softening",
                         (double)step, comm_id_of_greatest(sweep.change.value, sweep.change.id));
}

Extreme FOR_REAL(runge_kutta_error)(const Stepper *stepper, real step)
{
    const Bodies *bodies = stepper->base.system.bodies;
    Extreme worst = {0};
#pragma omp parallel for reduction(greatest : worst) if (bodies->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < bodies->count; i++) {
        double shift2 = 0, boost2 = 0;
        for (int k = 0; k < 3; k++) {
            const Change change = change_of(stepper, &stepper->tableau.error, step, i, k);
            shift2 += pow((double)change.shift, 2);
            boost2 += pow((double)change.boost, 2);
        }
        worst = extreme_greater(worst, relative_change(bodies, i, shift2, boost2));
    }
    return worst;
}

bool FOR_REAL(runge_kutta_finish)(Stepper *stepper, real step, Error *error)
{
    const size_t count = stepper->base.system.bodies->count;
#pragma omp parallel for if (count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < count; i++)
        for (int k = 0; k < 3; k++) {
            const Change change = change_of(stepper, &stepper->tableau.end, step, i, k);
            stepper_move(stepper, i, k, change.shift, change.boost);
        }
    const bool has_trees = stepper->force_error > 0;
    return (stepper->tableau.ends_at_last_stage && !has_trees) || stepper_forces(stepper, false, error);
}
