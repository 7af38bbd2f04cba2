/* A fixed potential in which the bodies move. */
#pragma once

#include <stddef.h>

typedef struct {
    size_t count; /* of components; 0 for no background */
} BackgroundSettings;
