/* Numbers that carry a unit, such as "10 kpc" or "1e12 Msun". */
#pragma once

#include "core/text.h"
#include "core/units.h"

typedef enum {
    DIMENSION_NONE,
    DIMENSION_LENGTH,
    DIMENSION_MASS,
    DIMENSION_TIME,
    DIMENSION_SPEED,
    DIMENSION_ANGLE
} Dimension;

typedef struct {
    const char *symbol;
    Dimension dimension;
    double size; /* in cm, g, s or degrees */
} NamedUnit;

/* Removes a unit of this dimension from the end of the text, and returns it; NULL if there is none. */
const NamedUnit *unit_take(Text *text, Dimension dimension);

/* How many of a simulation's own units make one of `unit`. */
double unit_in(const NamedUnit *unit, Units units);

/* A new string such as "km/s, m/s or cm/s". */
char *unit_symbols(Dimension dimension);

typedef struct {
    double factor;      /* turns the simulation's numbers into this unit */
    const char *symbol; /* "" where the simulation has no physical scale */
} ShownUnit;

/* The unit in which people would state a quantity of about this size. */
ShownUnit unit_for_showing(double typical, Dimension dimension, Units units);

/* Such as "1.25 Gyr". */
Digits quantity_shown(double value, Dimension dimension, Units units);
