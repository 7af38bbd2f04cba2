/* Holds the fast multipole method to gravity.accuracy, by measuring its error and adjusting its tolerance.
 * The error of Barnes-Hut is only measured. Every function but the first is collective. */
#pragma once

#include "gravity/direct.h"
#include "gravity/gravity.h"
#include "gravity/tree_forces.h"

/* Its first walk is purely geometric, and supplies the accelerations that the tolerance refers to. */
Method promise_first_method(const GravitySettings *settings);

/* For the walks after that one. */
void promise_set_tolerance(Method *method, const GravitySettings *settings);

/* Whether a check is worth its cost, after so many interactions on all ranks. */
bool promise_is_due(double interactions, uint64_t bodies, bool periodic);

/* After a walk for all bodies. It walks again if the error is too large or, when `afresh`,
 * needlessly small. */
bool promise_check(TreeForces *tree, const Direct *direct, bool afresh, GravityState *state, Error *error);
