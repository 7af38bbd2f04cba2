#pragma once

#include "core/settings.h"

typedef struct {
    double acceleration[3], potential;
} BackgroundField;

/* Of settings->background. */
BackgroundField background_field(const GravitySettings *settings, const double position[3]);
