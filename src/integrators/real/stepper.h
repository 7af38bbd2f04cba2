/* What the shared-step methods have in common. Between steps, the bodies hold the state and its forces. */
#pragma once

#include "core/compensated.h"
#include "integrators/real/tableau.h"
#include "integrators/step_limit.h"

enum { MOST_ADAMS_ORDER = 5 };

/* A body at the start of the step. */
typedef struct {
    Compensated position[3], velocity[3];
} Start;

typedef struct {
    real velocity[3], acceleration[3];
} Slope;

typedef struct {
    Integrator base;
    Tableau tableau;
    int adams_order;    /* 0 for a Runge-Kutta method */
    double force_error; /* 0 for exact forces */
    Heavies heavies;

    /* Columns. A body has an acceleration for each stage, and a slope for each order, the newest first. */
    Start *start;
    real (*stages)[3];
    Slope *slopes;

    double proposal; /* the next step of an embedded method; 0 at first */
    int slope_count;
    real past_steps[MOST_ADAMS_ORDER]; /* past_steps[j] led from slope j + 1 to slope j */
} Stepper;

/* Gives the bodies a position and a velocity. */
static inline void stepper_place(const Bodies *bodies, size_t i, int k, real position, real velocity)
{
    REAL_COLUMNS(bodies)->position[k][i] = position;
    REAL_COLUMNS(bodies)->velocity[k][i] = velocity;
    bodies->position[k][i] = (double)position;
    bodies->velocity[k][i] = (double)velocity;
}

/* Ends a step for one coordinate of a body. */
static inline void stepper_move(const Stepper *stepper, size_t i, int k, real shift, real boost)
{
    Start *start = &stepper->start[i];
    start->position[k] = compensated_add(start->position[k], shift);
    start->velocity[k] = compensated_add(start->velocity[k], boost);
    stepper_place(stepper->base.system.bodies, i, k, start->position[k].value, start->velocity[k].value);
}

static inline bool stepper_forces(Stepper *stepper, bool refit, Error *error)
{
    return integrator_forces(&stepper->base, (GravityRequest){.refit = refit}, stepper->base.body_count,
                             error);
}

/* The first stage of a step is the bodies' present acceleration. */
void FOR_REAL(runge_kutta_begin)(const Stepper *stepper);

/* Computes the stages of a step of this length. It may be tried again with another. */
bool FOR_REAL(runge_kutta_try)(Stepper *stepper, real step, Error *error);

/* This rank's greatest error in that step, by the embedded method. */
Extreme FOR_REAL(runge_kutta_error)(const Stepper *stepper, real step);

bool FOR_REAL(runge_kutta_finish)(Stepper *stepper, real step, Error *error);

/* Notes the present slopes, and tells whether there are enough earlier ones for this step. */
bool FOR_REAL(adams_prepare)(Stepper *stepper, real step);
bool FOR_REAL(adams_step)(Stepper *stepper, real step, Error *error);
