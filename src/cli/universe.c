#include "cli/universe.h"

#include <stdlib.h>

#include "cli/say.h"
#include "core/parameter_table.h"
#include "cosmology/friedmann.h"
#include "gravity/bounds.h"
#include "mpi/comm.h"
#include "mpi/exact_mean.h"

/* It lets pass neutrinos of the least mass, which count in omega_matter and have no bodies. */
#define MASS_TOLERANCE 0.01

/* Headers and people round their redshifts. */
#define START_TOLERANCE 0.01

/* Fewer bodies do not outline a cube. Up to so many periods may lie between bodies that are merely unwrapped.
 */
enum { FEWEST_TO_FILL = 512, MOST_PERIODS = 16 };

static const char *source_of(const Parameters *parameters)
{
    return parameters->input.file ? parameters->input.file
           : parameters->file     ? parameters->file
                                  : "command line";
}

static bool supply(const Parameters *parameters, const char *key, double given, double *stated, Error *error)
{
    if (!parameters_given(parameters, key))
        return true;
    if (*stated != 0 && fabs(*stated - given) > 1e-6 * fabs(given))
        return error_input(error, "%s: %s is %g, but %s has %g; leave the key out",
                           parameters_origin(parameters, key), key, given, parameters->input.file, *stated);
    *stated = given;
    return true;
}

/* A parameters.ini states the default, which therefore asks for nothing. */
static bool asks_for_start(const Parameters *parameters)
{
    return parameters_given(parameters, "ic.redshift") ||
           parameters->field.time != strtod(parameter_find("ic.time")->initial, NULL);
}

static bool supply_start(const Parameters *parameters, SnapshotHeader *header, Error *error)
{
    const char *origin = parameters_origin(parameters, "ic.time"), *file = parameters->input.file;
    const double start = parameters->field.time;
    if (!parameters->universe.comoving)
        return !asks_for_start(parameters) ||
               error_input(error,
                           "%s: ic.redshift and ic.time start an expanding box; remove the key, or give "
                           "cosmology.comoving=yes",
                           origin);
    if (file && origin && header->time == 0)
        header->time = start;
    if (header->time <= 0)
        return error_input(error, "%s: cosmology.comoving makes the time a scale factor, but it is %g; %s",
                           parameters_origin(parameters, "cosmology.comoving"), header->time,
                           file && header->time == 0 ? "give the file's as ic.redshift or ic.time"
                                                     : "leave the key out");
    return !asks_for_start(parameters) || fabs(header->time / start - 1) <= START_TOLERANCE ||
           error_input(error,
                       "%s: ic.redshift or ic.time asks for a start at redshift %g, but %s is at %g; leave "
                       "the key out",
                       origin, 1 / start - 1, file, 1 / header->time - 1);
}

bool universe_supply(const Parameters *parameters, SnapshotHeader *header, Error *error)
{
    const UniverseSettings *given = &parameters->universe;
    if (!supply_start(parameters, header, error))
        return false;
    if (given->comoving && given->periodic && header->redshift != 0 &&
        fabs(header->time * (1 + header->redshift) - 1) > START_TOLERANCE)
        return error_input(
            error, "%s is at redshift %g, but its time, %g, is not the scale factor %g; correct its header",
            source_of(parameters), header->redshift, header->time, 1 / (1 + header->redshift));
    if (given->comoving && !header->comoving) {
        header->comoving = true;
        header->redshift = 1 / header->time - 1;
    }
    /* Beside a file's own omega_matter, an omega_lambda of 0 means 0. */
    if (header->omega_matter == 0 && header->omega_lambda == 0 && given->omega_matter > 0 &&
        !parameters_given(parameters, "cosmology.omega_lambda"))
        header->omega_lambda = 1 - given->omega_matter;
    return supply(parameters, "box.size", given->box_size, &header->box_size, error) &&
           supply(parameters, "cosmology.omega_matter", given->omega_matter, &header->omega_matter, error) &&
           supply(parameters, "cosmology.omega_lambda", given->omega_lambda, &header->omega_lambda, error) &&
           supply(parameters, "cosmology.hubble", given->hubble, &header->hubble, error);
}

/* MUSIC and monofonIC record no units, but only one system gives their box the density of the header. */
Units universe_infer_units(const Snapshot *start)
{
    const SnapshotHeader *header = &start->header;
    if (!header->comoving || header->box_size <= 0 || header->omega_matter <= 0)
        return (Units){0};
    const UnitSystem system = units_from_density(exact_total(start->bodies->mass, start->bodies->count),
                                                 header->box_size, header->omega_matter);
    if (system != UNITS_AUTO)
        say("The mass in the box agrees with omega_matter in %s units", unit_system_names[system]);
    return units_of_system(system);
}

bool universe_check_request(const Parameters *parameters, Error *error)
{
    const UniverseSettings *universe = &parameters->universe;
    if (universe->periodic && parameters->time.precision == ARITHMETIC_QUAD)
        return error_input(error,
                           "%s: a periodic box is computed in double precision; leave time.precision out",
                           parameters_origin(parameters, "time.precision"));
    if (universe->comoving && !universe->periodic)
        return error_input(error,
                           "%s: an expanding universe needs a periodic box; give box.periodic=yes, or "
                           "cosmology.comoving=no to take the coordinates as physical",
                           parameters_origin(parameters, "cosmology.comoving"));
    if (universe->comoving && parameters->time.integrator != INTEGRATOR_LEAPFROG)
        return error_input(error,
                           "%s: only the leapfrog follows an expanding universe; leave time.integrator out",
                           parameters_origin(parameters, "time.integrator"));
    return true;
}

static bool check_switch_stated(const Parameters *parameters, const char *key, const char *needed,
                                Error *error)
{
    return parameters->field.lattice || !parameters_given(parameters, key) ||
           parameters_given(parameters, needed) ||
           error_input(error, "%s: %s has no effect without %s=yes; state that, or remove the key",
                       parameters_origin(parameters, key), key, needed);
}

bool universe_check_stated(const Parameters *parameters, const SnapshotHeader *header, Error *error)
{
    const char *file = parameters->input.file;
    if (file && header->box_size > 0 && !parameters_given(parameters, "box.periodic"))
        return error_input(
            error, "%s has a box of side %g; state box.periodic=yes, or box.periodic=no for open boundaries",
            file, header->box_size);
    if (file && (header->comoving || header->redshift != 0) &&
        !parameters_given(parameters, "cosmology.comoving"))
        return error_input(
            error,
            "%s is at redshift %g; state cosmology.comoving=yes, or cosmology.comoving=no to run "
            "it without expansion",
            file, header->redshift);
    return check_switch_stated(parameters, "box.size", "box.periodic", error) &&
           check_switch_stated(parameters, "cosmology.omega_matter", "cosmology.comoving", error) &&
           check_switch_stated(parameters, "cosmology.omega_lambda", "cosmology.comoving", error) &&
           check_switch_stated(parameters, "cosmology.hubble", "cosmology.comoving", error);
}

static bool check_static(const Parameters *parameters, Error *error)
{
    static const char *const keys[] = {"time.end_redshift", "output.redshifts", "gravity.softening_cap",
                                       NULL};
    for (const char *const *key = keys; *key; key++)
        if (parameters_given(parameters, *key))
            return error_input(
                error, "%s: %s is for an expanding universe; remove it, or give cosmology.comoving=yes",
                parameters_origin(parameters, *key), *key);
    return true;
}

static bool check_expanding(const Parameters *parameters, const SnapshotHeader *header, Error *error)
{
    if (header->omega_matter <= 0)
        return error_input(error,
                           "%s does not state its cosmology; give cosmology.omega_matter, and "
                           "cosmology.omega_lambda unless it is flat",
                           source_of(parameters));
    if (parameters->output.times.count && parameters->output.times.values[0] <= 0)
        return error_input(error,
                           "%s: output.times are scale factors, and %g is none; for redshifts, give "
                           "output.redshifts",
                           parameters_origin(parameters, "output.times"), parameters->output.times.values[0]);
    const Expansion expansion = {header->omega_matter, header->omega_lambda, .hubble_today = 1};
    const double last = fmax(parameters->field.lattice ? 1 : header->time, parameters->time.end);
    return friedmann_reaches(&expansion, last) ||
           error_input(error,
                       "a universe with omega_matter %g and omega_lambda %g does not expand from a big "
                       "bang to a = %g; correct them",
                       header->omega_matter, header->omega_lambda, last);
}

bool universe_adopt(Parameters *parameters, SnapshotHeader *header, Error *error)
{
    UniverseSettings *universe = &parameters->universe;
    if (universe->periodic && header->box_size <= 0)
        return error_input(error,
                           "%s: box.periodic is yes, but the side of the box is 0 in %s; give box.size",
                           parameters_origin(parameters, "box.periodic"), source_of(parameters));
    if (!(universe->comoving ? check_expanding(parameters, header, error) : check_static(parameters, error)))
        return false;
    if (universe->periodic)
        universe->box_size = header->box_size;
    else
        header->box_size = 0;
    header->comoving = universe->comoving;
    if (universe->comoving) {
        universe->omega_matter = header->omega_matter;
        universe->omega_lambda = header->omega_lambda;
        universe->hubble = header->hubble;
    } else {
        header->redshift = header->omega_matter = header->omega_lambda = header->hubble = 0;
    }
    return true;
}

static double omega_in(UnitSystem system, double mass, double box_size)
{
    return mass / (units_critical_density(units_of_system(system)) * pow(box_size, 3));
}

bool universe_check_inferred(const Parameters *parameters, const Snapshot *start, Error *error)
{
    const SnapshotHeader *header = &start->header;
    if (units_known(header->units) || !parameters->universe.comoving)
        return true;
    const double mass = exact_total(start->bodies->mass, start->bodies->count);
    return error_input(
        error,
        "%s does not state its units, and its mass of %.6g in a box of side %g makes "
        "omega_matter %.4g in Mpc/h or %.4g in kpc/h, with masses in 1e10 Msun/h, but "
        "omega_matter is %g; correct the box, the masses or the cosmology, or give units.system",
        source_of(parameters), mass, header->box_size, omega_in(UNITS_COSMOLOGICAL, mass, header->box_size),
        omega_in(UNITS_COSMOLOGICAL_KPC, mass, header->box_size), header->omega_matter);
}

/* The side of the cube from the origin that the bodies fill, or 0 if they have another shape. */
static double filled_side(Bodies *bodies, double slack)
{
    const Box box = bounding_box(&(Residence){.bodies = bodies});
    const Span all = {0, bodies->count};
    const double side = box_extent(&box), mean_mass = exact_mean(bodies->mass, NULL, all);
    bool fills = true;
    for (int k = 0; k < 3; k++) {
        const double centre = exact_mean(bodies->position[k], bodies->mass, all) / mean_mass;
        fills &= fabs(box.low[k]) < slack * side && fabs(box.high[k] - side) < slack * side &&
                 fabs(centre - side / 2) < slack * side;
    }
    return fills ? side : 0;
}

/* Positions in another unit than the box's would be wrapped into noise, or left in a corner. */
static bool check_filled(const Snapshot *start, Error *error)
{
    if (comm_total(start->bodies->count) < FEWEST_TO_FILL)
        return true;
    const double slack = 0.2, side = filled_side(start->bodies, slack / 2),
                 periods = side / start->header.box_size;
    return side == 0 || fabs(periods - fmin(fmax(round(periods), 1), MOST_PERIODS)) < slack ||
           error_input(error,
                       "the bodies fill a cube of side %.4g, but the side of the box is %g; give the "
                       "positions and the box in the same unit, comoving and with the same factor of h",
                       side, start->header.box_size);
}

static bool check_mass(const Snapshot *start, Error *error)
{
    const SnapshotHeader *header = &start->header;
    const double mass = exact_total(start->bodies->mass, start->bodies->count),
                 critical = units_critical_density(header->units) * pow(header->box_size, 3);
    return fabs(mass / (critical * header->omega_matter) - 1) <= MASS_TOLERANCE ||
           error_input(
               error,
               "the bodies' mass of %.6g makes omega_matter %.4g in a box of side %g, but omega_matter "
               "is %g, which needs a mass of %.6g; correct box.size, cosmology.omega_matter or units.system",
               mass, mass / critical, header->box_size, header->omega_matter,
               critical * header->omega_matter);
}

bool universe_check_bodies(const Parameters *parameters, const Snapshot *start, Error *error)
{
    /* A generated lattice is in the box's unit, however far beyond the walls its displacements reach. */
    return !start->header.comoving ||
           (check_mass(start, error) && (!parameters->input.file || check_filled(start, error)));
}

Expansion universe_expansion(const Parameters *parameters, const SnapshotHeader *header)
{
    Expansion expansion = friedmann_expansion(header->omega_matter, header->omega_lambda, header->units);
    for (int type = 0; type < TYPE_COUNT; type++)
        expansion.softening_cap[type] = list_for_type(parameters->softening_cap, type);
    return expansion;
}
