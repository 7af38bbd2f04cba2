#pragma once

#include "core/bodies.h"
#include "core/error.h"

/* Collective: sends body i, with all its columns, to rank destination[i].
 * `destination` may live in the bodies' scratch space. */
bool migrate(Bodies *bodies, const int32_t *destination, Error *error);
