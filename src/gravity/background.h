#pragma once

#include "core/bodies.h"
#include "core/settings.h"
#include "gravity/background_terms.h"

/* Of settings->background. */
BackgroundField background_field(const GravitySettings *settings, const double position[3]);

/* Adds it to the results of these bodies, so many times. Without an index they are the first `count`. */
void background_add(const GravitySettings *settings, const Bodies *bodies, const uint32_t *index,
                    size_t count, double times);
