/* A fixed potential in which the bodies move. */
#pragma once

#include <stddef.h>

typedef enum {
    BACKGROUND_POINT,
    BACKGROUND_PLUMMER,
    BACKGROUND_HERNQUIST,
    BACKGROUND_NFW,
    BACKGROUND_MIYAMOTO_NAGAI
} BackgroundModel;

/* One term of the fixed background. */
typedef struct {
    char *name;
    BackgroundModel model;
    double mass, radius, height, concentration, position[3];
} BackgroundTerm;

typedef struct {
    BackgroundTerm *terms; /* which belong to the Parameters */
    size_t count;          /* 0 for no background */
} BackgroundSettings;
