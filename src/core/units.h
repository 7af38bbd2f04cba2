/* Units of length, mass and velocity, and the gravitational constant in them.
 * The unit of time is that of length over that of velocity. */
#pragma once

#include <stdbool.h>

typedef enum {
    UNITS_AUTO,
    UNITS_NBODY,
    UNITS_GALACTIC,
    UNITS_COSMOLOGICAL,
    UNITS_COSMOLOGICAL_KPC,
    UNITS_STELLAR,
    UNITS_SOLAR,
    UNITS_SI,
    UNITS_CGS,
    UNIT_SYSTEM_COUNT
} UnitSystem;

/* In the order of UnitSystem, ending with NULL. */
extern const char *const unit_system_names[];

/* All zero when they are not known. Comoving lengths and masses carry a further 1/h. */
typedef struct {
    double length, mass, velocity; /* in cm, g and cm/s */
    double constant;               /* G */
} Units;

/* IAU 2015 resolutions B2 and B3, and CODATA 2018. */
#define CGS_GRAVITY 6.6743e-8
#define CGS_SOLAR_MASS (1.3271244e26 / CGS_GRAVITY)
#define CGS_KILOPARSEC 3.0856775814913673e21
#define CGS_ASTRONOMICAL_UNIT 1.495978707e13
#define CGS_YEAR 3.15576e7
#define CGS_HUBBLE_100 (1e4 / CGS_KILOPARSEC) /* 100 km/s/Mpc */

static inline bool units_known(Units units) { return units.constant > 0; }

Units units_of_system(UnitSystem system);

/* Completes what a file states, where 0 is not stated. A stated G wins: if the other three contradict it,
 * the unit of velocity is the one that follows from G, length and mass. */
Units units_complete(Units stated);

/* True to within the spread of the constants that different codes use. */
bool units_alike(Units a, Units b);
bool units_match(Units units, UnitSystem system);

/* False when they are unknown, or are only labels on numbers for which G = 1. */
bool units_physical(Units units);

/* The Hubble constant and the critical density, in comoving units with their 1/h. */
double units_hubble(Units units);
double units_critical_density(Units units);

/* The system in which a comoving box of this mass has the density that omega_matter says, or UNITS_AUTO. */
UnitSystem units_from_density(double mass, double box_size, double omega_matter);

double units_time_in_gyr(Units units);

/* A new string such as "galactic (1 kpc, 1e+10 Msun, 1 km/s; G = 43009.2)". */
char *units_describe(Units units, bool comoving);
