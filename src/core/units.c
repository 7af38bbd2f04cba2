#include "core/units.h"

#include <math.h>

#include "core/memory.h"

const char *const unit_system_names[] = {"auto",    "nbody", "galactic", "cosmological", "cosmological_kpc",
                                         "stellar", "solar", "si",       "cgs",          NULL};

/* N-body units have no scale; theirs are labels for programs that insist on one. */
static const Units systems[UNIT_SYSTEM_COUNT] = {
    [UNITS_NBODY] = {CGS_KILOPARSEC, 1e10 * CGS_SOLAR_MASS, .constant = 1},
    [UNITS_GALACTIC] = {CGS_KILOPARSEC, 1e10 * CGS_SOLAR_MASS, 1e5, 0},
    [UNITS_COSMOLOGICAL] = {1e3 * CGS_KILOPARSEC, 1e10 * CGS_SOLAR_MASS, 1e5, 0},
    [UNITS_COSMOLOGICAL_KPC] = {CGS_KILOPARSEC, 1e10 * CGS_SOLAR_MASS, 1e5, 0},
    [UNITS_STELLAR] = {1e-3 * CGS_KILOPARSEC, CGS_SOLAR_MASS, 1e5, 0},
    [UNITS_SOLAR] = {CGS_ASTRONOMICAL_UNIT, CGS_SOLAR_MASS, CGS_ASTRONOMICAL_UNIT / CGS_YEAR, 0},
    [UNITS_SI] = {100, 1000, 100, 0},
    [UNITS_CGS] = {1, 1, 1, 0},
};

/* GADGET-2's G and solar mass, for one, are each 3e-4 from today's. */
static bool alike(double a, double b) { return fabs(a - b) <= 2e-3 * b; }

Units units_of_system(UnitSystem system) { return units_complete(systems[system]); }

Units units_complete(Units stated)
{
    if (stated.length <= 0 || stated.mass <= 0) {
        if (stated.constant <= 0)
            return (Units){0};
        stated = (Units){systems[UNITS_NBODY].length, systems[UNITS_NBODY].mass, .constant = stated.constant};
    }
    const double orbit_squared = CGS_GRAVITY * stated.mass / stated.length;
    const double implied = stated.velocity > 0 ? orbit_squared / (stated.velocity * stated.velocity) : 0;
    if (stated.constant <= 0)
        stated.constant = implied;
    else if (!alike(implied, stated.constant))
        stated.velocity = sqrt(orbit_squared / stated.constant);
    return isnormal(stated.constant) && isnormal(stated.velocity) ? stated : (Units){0};
}

bool units_alike(Units a, Units b)
{
    return alike(a.length, b.length) && alike(a.mass, b.mass) && alike(a.velocity, b.velocity);
}

bool units_match(Units units, UnitSystem system)
{
    return system == UNITS_NBODY ? alike(units.constant, 1) : units_alike(units, units_of_system(system));
}

bool units_physical(Units units) { return units_known(units) && !units_match(units, UNITS_NBODY); }

double units_hubble(Units units) { return CGS_HUBBLE_100 * units.length / units.velocity; }

double units_critical_density(Units units)
{
    return 3 * pow(units_hubble(units), 2) / (8 * M_PI * units.constant);
}

UnitSystem units_from_density(double mass, double box_size, double omega_matter)
{
    for (UnitSystem system = UNITS_COSMOLOGICAL; system <= UNITS_COSMOLOGICAL_KPC; system++) {
        const double critical = units_critical_density(units_of_system(system));
        /* Massive neutrinos may count in omega_matter and have no bodies. */
        if (fabs(mass / (omega_matter * critical * pow(box_size, 3)) - 1) < 0.05)
            return system;
    }
    return UNITS_AUTO;
}

double units_time_in_gyr(Units units) { return units.length / units.velocity / (1e9 * CGS_YEAR); }

char *units_describe(Units units, bool comoving)
{
    if (!units_known(units))
        return memory_printf("unknown");
    const char *name = "custom", *h = comoving ? "/h" : "";
    for (UnitSystem system = UNIT_SYSTEM_COUNT - 1; system > UNITS_AUTO; system--)
        if (units_match(units, system) && !(comoving && system == UNITS_GALACTIC))
            name = unit_system_names[system];
    return memory_printf("%s (%.4g kpc%s, %.4g Msun%s, %.4g km/s; G = %.6g)", name,
                         units.length / CGS_KILOPARSEC, h, units.mass / CGS_SOLAR_MASS, h,
                         units.velocity / 1e5, units.constant);
}
