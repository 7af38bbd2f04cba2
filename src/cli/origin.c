#include "cli/origin.h"

#include <inttypes.h>
#include <malloc.h>
#include <math.h>
#include <stdlib.h>

#include "cli/briefing.h"
#include "cli/say.h"
#include "cli/universe.h"
#include "core/memory.h"
#include "ic/galaxies.h"
#include "ic/labels.h"
#include "ic/lattice.h"
#include "io/capacity.h"
#include "io/type_counts.h"
#include "mpi/comm.h"

static const char units_remedy[] =
    "give units.system, such as nbody (G = 1) or galactic (kpc, 1e10 Msun, km/s); "
    "`orbis help units` lists them";

/* The default softening of a lattice, in units of its spacing. */
#define LATTICE_SOFTENING (1.0 / 30)

static bool settle_units(const Parameters *parameters, Snapshot *start, Error *error)
{
    SnapshotHeader *header = &start->header;
    if (!units_known(header->units))
        header->units = universe_infer_units(start);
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

bool origin_discard(Snapshot *start)
{
    bodies_destroy(start->bodies);
    start->bodies = NULL;
    return false;
}

bool origin_check_nothing_is_guessed(const Parameters *parameters, const SnapshotHeader *header, uint64_t gas,
                                     Error *error)
{
    const char *file = parameters->input.file;
    if (gas && parameters->input.gas == GAS_STOP)
        return error_input(error,
                           "%s has %" PRIu64
                           " gas particles, and Orbis has no gas physics; input.gas=collisionless "
                           "makes them ordinary bodies",
                           file, gas);
    return universe_check_stated(parameters, header, error);
}

bool origin_check_units_known(const Parameters *parameters, const SnapshotHeader *header, Error *error)
{
    return units_known(header->units) ||
           error_input(error, "%s does not state its units; %s", parameters->input.file, units_remedy);
}

/* The first file's units are those of all, unless units.system says which they are. */
static bool adopt_file(const Parameters *parameters, GalaxyPlan *galaxy, size_t bytes_per_body, Units *units,
                       Error *error)
{
    Parameters own = *parameters;
    own.input.file = galaxy->section->file;
    Snapshot snapshot;
    SnapshotSource source;
    if (!snapshot_read(&own.input, bytes_per_body, &snapshot, &source, error))
        return false;
    const Units *theirs = &snapshot.header.units;
    if (!settle_units(&own, &snapshot, error) ||
        !origin_check_nothing_is_guessed(&own, &snapshot.header, source.counts[0], error) ||
        !origin_check_units_known(&own, &snapshot.header, error))
        return origin_discard(&snapshot);
    if (units_known(*units) && !units_alike(*units, *theirs)) {
        error_input(error, "%s has other units than the files before it; give all galaxies the same",
                    own.input.file);
        return origin_discard(&snapshot);
    }
    *units = units_known(*units) ? *units : *theirs;
    return plan_adopt(galaxy, snapshot.bodies, error);
}

/* Frees the list. */
static void adopt_softening(Parameters *parameters, char *list, const char *source)
{
    parameters_set(parameters, text_of("gravity.softening"), text_of(list), 0, &(Error){0});
    say("Softening derived from %s: gravity.softening=%s", source, list);
    free(list);
}

/* The galaxy that needs the shortest length decides that of a type. Types without bodies get the shortest of
 * all. */
static void derive_softening(Parameters *parameters, const Plan *plan)
{
    for (size_t g = 0; g < plan->count; g++)
        if (!plan->galaxies[g].model.count)
            return;
    double lengths[TYPE_COUNT], shortest = INFINITY;
    int types = 0;
    plan_softening(plan, lengths);
    for (int type = 0; type < TYPE_COUNT; type++) {
        types += lengths[type] > 0;
        shortest = lengths[type] > 0 ? fmin(shortest, lengths[type]) : shortest;
    }
    if (parameters->softening.count || !types)
        return;
    char *list = NULL;
    for (int type = 0; type < (types > 1 ? TYPE_COUNT : 1); type++)
        string_append(&list, "%s%.3g", type ? "," : "", lengths[type] > 0 ? lengths[type] : shortest);
    adopt_softening(parameters, list, "the galaxies");
}

void origin_derive_softening(Parameters *parameters)
{
    if (parameters->field.lattice && !parameters->softening.count) {
        char *length = memory_printf("%.3g", LATTICE_SOFTENING * parameters->universe.box_size /
                                                 (double)parameters->field.lattice);
        adopt_softening(parameters, length, "the lattice");
    }
    Plan plan = plan_create(parameters);
    if (plan.count && parameters->units != UNITS_AUTO && plan_complete(&plan, parameters, 1, &(Error){0}))
        derive_softening(parameters, &plan);
    plan_free(&plan);
}

static bool refuse_no_bodies(const Parameters *parameters, Error *error)
{
    return error_input(error,
                       "%s: there are no bodies; give input.file, a [galaxy.NAME] section or ic.lattice",
                       parameters->file ? parameters->file : "command line");
}

/* Models depend on quantities that only a file's units may convert, so the files come first. */
static bool complete_plan(Parameters *parameters, size_t bytes_per_body, Plan *plan, Units *units,
                          Error *error)
{
    const char *origin = parameters->file ? parameters->file : "command line";
    if (!plan->count)
        return refuse_no_bodies(parameters, error);
    *units = units_of_system(parameters->units);
    for (GalaxyPlan *galaxy = plan->galaxies; galaxy < plan->galaxies + plan->count; galaxy++)
        if (galaxy->section->model == MODEL_FILE &&
            !adopt_file(parameters, galaxy, bytes_per_body, units, error))
            return false;
    if (!units_known(*units))
        return error_input(error, "%s: the galaxies have no units; %s", origin, units_remedy);
    if (!parameters_convert(parameters, *units, false, error) ||
        !plan_complete(plan, parameters, units->constant, error))
        return false;
    say_briefing(plan, *units);
    derive_softening(parameters, plan);
    return capacity_check(origin, plan_body_count(plan), bytes_per_body, error);
}

static bool generate_galaxies(Parameters *parameters, size_t bytes_per_body, Snapshot *start,
                              SnapshotSource *source, Error *error)
{
    Plan plan = plan_create(parameters);
    *source = (SnapshotSource){.format = "galaxy models"};
    if (labels_name(parameters, &start->header, error) &&
        complete_plan(parameters, bytes_per_body, &plan, &start->header.units, error)) {
        start->bodies = galaxies_generate(&plan);
        count_types(start->bodies, source->counts);
        comm_sum_counts(source->counts, TYPE_COUNT);
    }
    plan_free(&plan);
    malloc_trim(0); /* or the models' tables would stay resident */
    return start->bodies != NULL;
}

static SnapshotHeader lattice_header(const Parameters *parameters)
{
    return (SnapshotHeader){.time = parameters->field.time, .units = units_of_system(parameters->units)};
}

static uint64_t lattice_count(const Parameters *parameters)
{
    return parameters->field.lattice * parameters->field.lattice * parameters->field.lattice;
}

static bool generate_box(Parameters *parameters, size_t bytes_per_body, Snapshot *start,
                         SnapshotSource *source, Error *error)
{
    SnapshotHeader *header = &start->header;
    Spectrum spectrum;
    *header = lattice_header(parameters);
    *source = (SnapshotSource){.format = "lattice", .counts[1] = lattice_count(parameters)};
    if (!universe_supply(parameters, header, error) || !universe_adopt(parameters, header, error) ||
        !capacity_check("ic.lattice", lattice_count(parameters), bytes_per_body, error) ||
        !lattice_spectrum(&spectrum, parameters, header, error))
        return false;
    start->bodies = lattice_generate(parameters, header, &spectrum);
    say("Generated %" PRIu64 "^3 bodies of %.4g Msun/h at redshift %.4g from %s, with sigma8 = %.4g",
        parameters->field.lattice,
        header->omega_matter * units_critical_density(header->units) * pow(header->box_size, 3) /
            (double)lattice_count(parameters) * header->units.mass / CGS_SOLAR_MASS,
        header->redshift,
        parameters->field.spectrum ? parameters->field.spectrum : "the fit of Eisenstein and Hu",
        spectrum.sigma8);
    spectrum_free(&spectrum);
    origin_derive_softening(parameters);
    return true;
}

bool origin_load(Parameters *parameters, size_t bytes_per_body, Snapshot *start, SnapshotSource *source,
                 Error *error)
{
    *start = (Snapshot){0};
    if (!(parameters->input.file ? snapshot_read(&parameters->input, bytes_per_body, start, source, error)
                                 : (parameters->field.lattice ? generate_box : generate_galaxies)(
                                       parameters, bytes_per_body, start, source, error)))
        return false;
    const bool relabel = parameters->input.file && parameters->galaxy_count;
    return (universe_supply(parameters, &start->header, error) && settle_units(parameters, start, error) &&
            parameters_convert(parameters, start->header.units, start->header.comoving, error) &&
            (!relabel || labels_from_ids(parameters, start, error))) ||
           origin_discard(start);
}

static bool survey_file(const Parameters *parameters, char *file, uint64_t *total, SnapshotHeader *header,
                        Error *error)
{
    InputSettings input = parameters->input;
    input.file = file;
    const bool first = !units_known(header->units);
    SnapshotHeader own;
    uint64_t count;
    if (!snapshot_survey(&input, &own, &count, error))
        return false;
    *total += count;
    own.units = first ? own.units : header->units;
    *header = parameters->input.file ? own : (SnapshotHeader){.units = own.units};
    return true;
}

bool origin_survey(Parameters *parameters, uint64_t *total, SnapshotHeader *header, Error *error)
{
    *header = parameters->field.lattice ? lattice_header(parameters)
                                        : (SnapshotHeader){.units = units_of_system(parameters->units)};
    *total = lattice_count(parameters);
    bool found =
        !parameters->input.file || survey_file(parameters, parameters->input.file, total, header, error);
    for (const Galaxy *galaxy = parameters->galaxies;
         found && galaxy < parameters->galaxies + parameters->galaxy_count; galaxy++) {
        *total += galaxy->bodies;
        found = galaxy->model != MODEL_FILE || survey_file(parameters, galaxy->file, total, header, error);
    }
    return found && (*total || refuse_no_bodies(parameters, error));
}
