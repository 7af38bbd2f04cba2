/* Keys that are each well formed, but contradict each other or lack a companion. */
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/parameter_table.h"

static const char *source_of(const Parameters *parameters)
{
    return parameters->file ? parameters->file : "command line";
}

static bool check_increasing(const Parameters *parameters, const char *key, NumberList list, Error *error)
{
    for (size_t i = 1; i < list.count; i++)
        if (list.values[i] <= list.values[i - 1])
            return error_input(error, "%s: %s must increase, but %g follows %g",
                               parameters_origin(parameters, key), key, list.values[i], list.values[i - 1]);
    return true;
}

static bool check_exclusive(const Parameters *parameters, const char *key, const char *other, Error *error)
{
    return !parameters_given(parameters, key) || !parameters_given(parameters, other) ||
           error_input(error, "%s: %s and %s are both given; keep one of the two",
                       parameters_origin(parameters, key), key, other);
}

static bool check_key(const Parameters *parameters, const Parameter *row, const Named *section, Error *error)
{
    char *key = parameter_key(row, section);
    const char *origin = parameters_origin(parameters, key);
    const bool applies = parameter_applies(row, section);
    if (origin && !applies && section->model == MODEL_LABEL)
        error_input(error,
                    "%s: input.file and [galaxy.%s] both describe the bodies; keep one of the two, or give "
                    "that section nothing but ids, to name some of the file's bodies",
                    origin, section->name);
    else if (origin && !applies && row->models == FOR(MODEL_LABEL))
        error_input(error, "%s: %s names bodies of input.file, which is not given; add it, or remove ids",
                    origin, key);
    else if (origin && !applies)
        error_input(error, "%s: %s means nothing for the model %s; remove it, or choose another model",
                    origin, key, parameter_model_name(row, section));
    else if (!origin && applies && row->example && !strcmp(parameter_name(row), "bodies"))
        error_input(error,
                    "%s: [galaxy.%s] does not say how many bodies it has; add one such as 'bodies = %s'",
                    source_of(parameters), section->name, row->example);
    else if (!origin && applies && row->example)
        error_input(error, "%s: %s is missing; add a line such as '%s = %s' to its section",
                    source_of(parameters), key, parameter_name(row), row->example);
    free(key);
    return error->status == STATUS_DONE;
}

static bool check_sections(const Parameters *parameters, Owner owner, Error *error)
{
    const Named *section;
    for (size_t s = 0; (section = parameters_section(parameters, owner, s)); s++)
        for (const Parameter *row = parameter_table; row->key; row++)
            if (parameter_owner(row) == owner && !check_key(parameters, row, section, error))
                return false;
    return true;
}

static bool check_unplaced(const Parameters *parameters, const Galaxy *galaxy, const char *name, Error *error)
{
    char *key = memory_printf("galaxy.%s.%s", galaxy->name, name);
    const char *origin = parameters_origin(parameters, key);
    if (origin)
        error_input(error, "%s: %s and [orbit] both place that galaxy; keep one of the two", origin, key);
    free(key);
    return !origin;
}

static bool check_orbit(const Parameters *parameters, Error *error)
{
    const char *origin = parameters_origin_within(parameters, "orbit.");
    if (!origin)
        return true;
    if (parameters->galaxy_count < 2 || parameters->input.file)
        return error_input(error,
                           "%s: [orbit] places two galaxies; add a [galaxy.NAME] section for each, with "
                           "model = file for one that is in a snapshot",
                           origin);
    static const char *const conic[] = {"orbit.pericentre", "orbit.eccentricity"};
    static const char *const straight[] = {"orbit.impact_parameter", "orbit.speed"};
    static const char *const placing[] = {"position", "velocity"};
    for (int a = 0; a < 2; a++)
        for (int b = 0; b < 2; b++)
            if (!check_exclusive(parameters, conic[a], straight[b], error) ||
                !check_unplaced(parameters, &parameters->galaxies[a], placing[b], error))
                return false;
    return parameters_given(parameters, conic[0]) ||
           (parameters_given(parameters, straight[0]) && parameters_given(parameters, straight[1])) ||
           error_input(error, "%s: [orbit] needs a pericentre, or else an impact_parameter and a speed",
                       origin);
}

static bool require(const Parameters *parameters, const char *key, const char *example, Error *error)
{
    return parameters_given(parameters, key) ||
           error_input(error, "%s: ic.lattice needs %s; give one such as %s", source_of(parameters), key,
                       example);
}

static bool check_fitted_spectrum(const Parameters *parameters, Error *error)
{
    const UniverseSettings *universe = &parameters->universe;
    if (universe->omega_baryon > universe->omega_matter)
        return error_input(error, "%s: cosmology.omega_baryon, %g, is a part of omega_matter, %g; lower it",
                           parameters_origin(parameters, "cosmology.omega_baryon"), universe->omega_baryon,
                           universe->omega_matter);
    if (parameters_given(parameters, "ic.spectrum_redshift"))
        return error_input(error,
                           "%s: ic.spectrum_redshift is that of a table; give ic.spectrum, or remove it",
                           parameters_origin(parameters, "ic.spectrum_redshift"));
    return require(parameters, "cosmology.sigma8", "0.81, or a table as ic.spectrum", error) &&
           require(parameters, "cosmology.omega_baryon", "0.049", error) &&
           require(parameters, "cosmology.spectral_index", "0.965", error);
}

/* Only keys without a default: a parameters.ini states the others. */
static bool check_no_spectrum(const Parameters *parameters, Error *error)
{
    static const char *const keys[] = {"cosmology.sigma8", "ic.spectrum", "ic.spectrum_redshift", NULL};
    for (const char *const *key = keys; *key; key++)
        if (parameters_given(parameters, *key))
            return error_input(error,
                               "%s: %s is only for generating a box; give ic.lattice, or remove the key",
                               parameters_origin(parameters, *key), *key);
    return true;
}

/* A lattice implies its boundaries and its units. */
static bool settle_lattice(Parameters *parameters, Error *error)
{
    const char *origin = parameters_origin(parameters, "ic.lattice");
    UniverseSettings *universe = &parameters->universe;
    if (!origin)
        return check_no_spectrum(parameters, error);
    if (parameters->input.file || parameters->galaxy_count)
        return error_input(error, "%s: ic.lattice and %s both describe the bodies; keep one of the two",
                           origin, parameters->input.file ? "input.file" : "[galaxy.NAME]");
    if ((!universe->periodic && parameters_given(parameters, "box.periodic")) ||
        (!universe->comoving && parameters_given(parameters, "cosmology.comoving")))
        return error_input(
            error,
            "%s: ic.lattice makes a periodic, comoving box; leave box.periodic and cosmology.comoving out",
            origin);
    universe->periodic = universe->comoving = true;
    if (parameters->units == UNITS_AUTO)
        parameters->units = UNITS_COSMOLOGICAL;
    if (parameters->units != UNITS_COSMOLOGICAL && parameters->units != UNITS_COSMOLOGICAL_KPC)
        return error_input(error,
                           "%s: ic.lattice needs a units.system of cosmological or cosmological_kpc; leave "
                           "it out for the first",
                           parameters_origin(parameters, "units.system"));
    return require(parameters, "box.size", "100", error) &&
           require(parameters, "cosmology.omega_matter", "0.31", error) &&
           require(parameters, "cosmology.hubble", "0.68", error) &&
           (parameters->field.spectrum || check_fitted_spectrum(parameters, error));
}

static bool check_by_type(const Parameters *parameters, const char *key, NumberList lengths, Error *error)
{
    return lengths.count <= TYPE_COUNT ||
           error_input(error, "%s: %s has %zu lengths, but there are only %d particle types",
                       parameters_origin(parameters, key), key, lengths.count, TYPE_COUNT);
}

static bool check_render(const Parameters *parameters, Error *error)
{
    const RenderSettings *render = &parameters->render;
    if (render->direction[0] == 0 && render->direction[1] == 0 && render->direction[2] == 0)
        return error_input(error, "%s: render.direction points nowhere; give one such as 0, 0, 1",
                           parameters_origin(parameters, "render.direction"));
    for (size_t i = 0; i < render->types.count; i++)
        if (render->types.values[i] != (int)render->types.values[i])
            return error_input(error, "%s: render.types must be whole numbers, such as 2, 3",
                               parameters_origin(parameters, "render.types"));
    return check_exclusive(parameters, "render.follow", "render.centre", error);
}

static bool check_times(const Parameters *parameters, Error *error)
{
    if (parameters->time.step > 0 && parameters->time.min_step > parameters->time.step)
        return error_input(error, "%s: time.min_step, %g, must not exceed time.step, %g",
                           parameters_origin(parameters, "time.min_step"), parameters->time.min_step,
                           parameters->time.step);
    return check_increasing(parameters, "output.times", parameters->output.times, error);
}

bool parameters_convert(Parameters *parameters, Units units, bool comoving, Error *error)
{
    const char *lack =
        !units_known(units)      ? "the bodies' own units are not known"
        : !units_physical(units) ? "units in which G = 1 have no physical scale"
        : parameters->units == UNITS_COSMOLOGICAL || parameters->units == UNITS_COSMOLOGICAL_KPC
            ? "cosmological units carry a factor of 1/h"
            : NULL;
    for (size_t k = 0; k < parameters->given_count; k++) {
        const GivenKey *given = &parameters->given[k];
        if (given->has_unit && (comoving || parameters->universe.comoving))
            return error_input(
                error,
                "%s: %s must be a bare number, not '%.80s'; in an expanding box, lengths are in "
                "the box's unit, which carries 1/h, and times are scale factors",
                given->origin, given->key, given->value);
        if (given->has_unit && lack)
            return error_input(error,
                               "%s: %s must be a bare number, not '%.80s', since %s; drop the unit, or give "
                               "a units.system such as galactic",
                               given->origin, given->key, given->value, lack);
        if (given->has_unit && !parameters_take(parameters, given, units, error))
            return false;
    }
    return check_times(parameters, error);
}

bool parameters_check(Parameters *parameters, Error *error)
{
    for (size_t g = 0; parameters->input.file && g < parameters->galaxy_count; g++)
        parameters->galaxies[g].model = MODEL_LABEL;
    if (!check_by_type(parameters, "gravity.softening", parameters->softening, error) ||
        !check_by_type(parameters, "gravity.softening_cap", parameters->softening_cap, error) ||
        !settle_lattice(parameters, error) ||
        !check_exclusive(parameters, "output.times", "output.interval", error) ||
        !check_increasing(parameters, "measure.fractions", parameters->measure.fractions, error) ||
        !check_sections(parameters, OWNER_GALAXY, error) ||
        !check_sections(parameters, OWNER_BACKGROUND, error) || !check_orbit(parameters, error) ||
        !check_render(parameters, error))
        return false;
    bool has_units = false;
    for (size_t k = 0; k < parameters->given_count; k++)
        has_units |= parameters->given[k].has_unit;
    return (has_units && parameters->units == UNITS_AUTO) ||
           parameters_convert(parameters, units_of_system(parameters->units), false, error);
}
