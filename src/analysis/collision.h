/* Fixed steps carry unsoftened bodies blindly through a collision, which shows as a leap in the energy. */
#pragma once

#include "analysis/conserved.h"
#include "core/error.h"

/* Collective. Fails, naming a body, if the step from `before` to `now` made such a leap. */
bool collision_check(const Bodies *bodies, const Conserved *before, const Conserved *now, Error *error);
