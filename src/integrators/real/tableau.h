/* Runge-Kutta methods, applied to x' = v, v' = a(x). Eliminating the stage velocities leaves the Nystrom
 * form, in which only accelerations are stored (Hairer, Norsett & Wanner 1993, section II.14):
 *
 *     x(point) = x + h time v + h^2 sum of position[s] a_s        v(point) = v + h sum of velocity[s] a_s */
#pragma once

#include <stdbool.h>

#include "core/settings.h"
#include "real.h"

enum { MOST_STAGES = 13 };

typedef struct {
    real time, position[MOST_STAGES], velocity[MOST_STAGES];
} Weights;

typedef struct {
    int stages;
    int error_order; /* of the lower method of an embedded pair */
    bool implicit;
    bool starts_at_first_stage; /* whose force is then known */
    bool ends_at_last_stage;    /* whose force is then the first of the next step */
    Weights stage[MOST_STAGES], end, error;
} Tableau;

/* An Adams method gets the method that starts it. */
Tableau FOR_REAL(tableau_of)(IntegratorKind kind);
