#include "cli/start.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/say.h"
#include "core/memory.h"
#include "ic/galaxies.h"
#include "io/capacity.h"
#include "mpi/comm.h"

static const char units_remedy[] =
    "give units.system, such as nbody (G = 1) or galactic (kpc, 1e10 Msun, km/s); "
    "`orbis help units` lists them";

static bool generate(const Parameters *parameters, size_t bytes_per_body, Snapshot *start,
                     SnapshotSource *source, Error *error)
{
    const char *origin = parameters->file ? parameters->file : "command line";
    if (!parameters->galaxy_count)
        return error_input(error, "%s: there are no bodies; give input.file, or a [galaxy.NAME] section",
                           origin);
    if (parameters->units == UNITS_AUTO)
        return error_input(error, "%s: the galaxies have no units; %s", origin, units_remedy);
    if (!capacity_check(origin, galaxies_body_count(parameters), bytes_per_body, error))
        return false;
    start->header = (SnapshotHeader){.units = units_of_system(parameters->units)};
    start->bodies = galaxies_generate(parameters, start->header.units.constant);
    *source = (SnapshotSource){.format = "galaxy models"};
    for (size_t g = 0; g < parameters->galaxy_count; g++)
        source->counts[parameters->galaxies[g].type] += parameters->galaxies[g].bodies;
    return true;
}

/* A key supplies a number that the file lacks, and must not contradict one that it has. */
static bool supply(const Parameters *parameters, const char *key, double given, double *stated, Error *error)
{
    if (!parameters_given(parameters, key))
        return true;
    if (*stated != 0 && fabs(*stated - given) > 1e-6 * given)
        return error_input(error, "%s: %s is %g, but %s has %g; leave the key out",
                           parameters_origin(parameters, key), key, given, parameters->input.file, *stated);
    *stated = given;
    return true;
}

static bool settle_universe(const Parameters *parameters, SnapshotHeader *header, Error *error)
{
    const UniverseSettings *given = &parameters->universe;
    if (given->comoving && header->time <= 0)
        return error_input(
            error, "%s: cosmology.comoving makes the time a scale factor, but it is %g; leave the key out",
            parameters_origin(parameters, "cosmology.comoving"), header->time);
    if (given->comoving && !header->comoving) {
        header->comoving = true;
        header->redshift = 1 / header->time - 1;
    }
    return supply(parameters, "box.size", given->box_size, &header->box_size, error) &&
           supply(parameters, "cosmology.omega_matter", given->omega_matter, &header->omega_matter, error) &&
           supply(parameters, "cosmology.omega_lambda", given->omega_lambda, &header->omega_lambda, error) &&
           supply(parameters, "cosmology.hubble", given->hubble, &header->hubble, error);
}

/* MUSIC and monofonIC record no units, but only one system gives their box the density of the header. */
static void infer_units(Snapshot *start)
{
    double mass = 0;
    for (size_t i = 0; i < start->bodies->count; i++)
        mass += start->bodies->mass[i];
    comm_sum(&mass, 1);
    const UnitSystem system = units_from_density(mass, start->header.box_size, start->header.omega_matter);
    if (system != UNITS_AUTO)
        say("The mass in the box agrees with omega_matter in %s units", unit_system_names[system]);
    start->header.units = units_of_system(system);
}

static bool settle_units(const Parameters *parameters, Snapshot *start, Error *error)
{
    SnapshotHeader *header = &start->header;
    if (!units_known(header->units) && header->comoving && header->box_size > 0 && header->omega_matter > 0)
        infer_units(start);
    if (!units_known(header->units))
        header->units = units_of_system(parameters->units);
    if (parameters->units == UNITS_AUTO || units_match(header->units, parameters->units))
        return true;
    char *own = units_describe(header->units, header->comoving);
    error_input(error,
                "%s: units.system is %s, but the units of %s are %s; leave the key out to use the file's",
                parameters_origin(parameters, "units.system"), unit_system_names[parameters->units],
                parameters->input.file, own);
    free(own);
    return false;
}

static bool discard(Snapshot *start)
{
    bodies_destroy(start->bodies);
    start->bodies = NULL;
    return false;
}

static bool load(const Parameters *parameters, size_t bytes_per_body, Snapshot *start, SnapshotSource *source,
                 Error *error)
{
    *start = (Snapshot){0};
    if (!(parameters->input.file ? snapshot_read(&parameters->input, bytes_per_body, start, source, error)
                                 : generate(parameters, bytes_per_body, start, source, error)))
        return false;
    return (settle_universe(parameters, &start->header, error) && settle_units(parameters, start, error)) ||
           discard(start);
}

bool start_bodies(const Parameters *parameters, Snapshot *start, SnapshotSource *source, Error *error)
{
    return load(parameters, STORED_BYTES_PER_BODY, start, source, error);
}

/* The galaxy that needs the shortest length decides it, among those of one type or, if `type` is 0, of all.
 */
static double shortest_softening(const Parameters *parameters, uint64_t type)
{
    double shortest = INFINITY;
    for (size_t g = 0; g < parameters->galaxy_count; g++)
        if (!type || parameters->galaxies[g].type == type)
            shortest = fmin(shortest, galaxy_softening(&parameters->galaxies[g]));
    return isinf(shortest) ? shortest_softening(parameters, 0) : shortest;
}

void start_derive_softening(Parameters *parameters)
{
    if (parameters->softening.count || !parameters->galaxy_count)
        return;
    uint64_t last_needed = 0;
    for (size_t g = 0; g < parameters->galaxy_count; g++)
        if (parameters->galaxies[g].type != parameters->galaxies[0].type)
            last_needed = TYPE_COUNT - 1;
    char *lengths = NULL;
    for (uint64_t type = 0; type <= last_needed; type++)
        string_append(&lengths, "%s%.3g", type ? "," : "", shortest_softening(parameters, type));
    parameters_set(parameters, text_of("gravity.softening"), text_of(lengths), 0, &(Error){0});
    say("Softening derived from the galaxies: gravity.softening=%s", lengths);
    free(lengths);
}

static bool fill_softening(Parameters *parameters, const uint64_t *counts, Error *error)
{
    start_derive_softening(parameters);
    const NumberList lengths = parameters->softening;
    if (!lengths.count)
        return error_input(
            error,
            "the bodies of %s have no softening length; give gravity.softening, as one length for all "
            "or a list from type 0",
            parameters->input.file);
    for (size_t type = 0; type < TYPE_COUNT; type++) {
        if (lengths.count > 1 && type >= lengths.count && counts[type])
            return error_input(
                error,
                "%s: gravity.softening lists types 0 to %zu, but there are bodies of type %zu; "
                "extend the list, or give one length for all",
                parameters_origin(parameters, "gravity.softening"), lengths.count - 1, type);
        parameters->gravity.softening[type] = parameters_softening(parameters, (int)type);
    }
    return true;
}

static bool check_request(const Parameters *parameters, Error *error)
{
    if (parameters->universe.periodic)
        return error_input(error,
                           "%s: Orbis cannot compute periodic gravity; box.periodic=no gives open boundaries",
                           parameters_origin(parameters, "box.periodic"));
    if (parameters->universe.comoving)
        return error_input(error,
                           "%s: Orbis cannot integrate in comoving coordinates; cosmology.comoving=no takes "
                           "them as physical",
                           parameters_origin(parameters, "cosmology.comoving"));
    if (parameters->output.format > FORMAT_HDF5)
        return error_input(
            error, "%s: output.format is for ic and convert; leave it out, and convert the HDF5 results",
            parameters_origin(parameters, "output.format"));
    return true;
}

static bool check_nothing_is_guessed(const Parameters *parameters, const SnapshotHeader *header, uint64_t gas,
                                     Error *error)
{
    const char *file = parameters->input.file;
    if (gas && parameters->input.gas == GAS_STOP)
        return error_input(error,
                           "%s has %" PRIu64
                           " gas particles, and Orbis has no gas physics; input.gas=collisionless "
                           "makes them ordinary bodies",
                           file, gas);
    if (file && header->box_size > 0 && !parameters_given(parameters, "box.periodic"))
        return error_input(error,
                           "%s has a box of side %g; state box.periodic=no to run it with open boundaries",
                           file, header->box_size);
    if ((header->comoving || header->redshift != 0) && !parameters_given(parameters, "cosmology.comoving"))
        return error_input(error,
                           "%s is at redshift %g; state cosmology.comoving=no to run it without expansion",
                           file, header->redshift);
    return units_known(header->units) ||
           error_input(error, "%s does not state its units; %s", file, units_remedy);
}

bool start_simulation(Parameters *parameters, Snapshot *start, Error *error)
{
    SnapshotSource source;
    *start = (Snapshot){0};
    if (!check_request(parameters, error) || !load(parameters, RUN_BYTES_PER_BODY, start, &source, error))
        return false;
    if (!check_nothing_is_guessed(parameters, &start->header, source.counts[0], error) ||
        !fill_softening(parameters, source.counts, error))
        return discard(start);
    start->header = (SnapshotHeader){.time = start->header.time, .units = start->header.units};
    parameters->gravity.constant = start->header.units.constant;
    return true;
}
