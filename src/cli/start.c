#include "cli/start.h"

#include <math.h>

#include "analysis/view.h"
#include "cli/origin.h"
#include "cli/say.h"
#include "cli/universe.h"
#include "gravity/gravity.h"
#include "io/capacity.h"
#include "io/type_counts.h"

static bool check_reach(const Parameters *parameters, const char *key, NumberList lengths,
                        const uint64_t *counts, Error *error)
{
    for (size_t type = lengths.count; lengths.count > 1 && type < TYPE_COUNT; type++)
        if (counts[type])
            return error_input(error,
                               "%s: %s lists types 0 to %zu, but there are bodies of type %zu; extend the "
                               "list, or give one length for all",
                               parameters_origin(parameters, key), key, lengths.count - 1, type);
    return true;
}

static bool fill_softening(Parameters *parameters, const uint64_t *counts, Error *error)
{
    const NumberList lengths = parameters->softening;
    if (!lengths.count)
        return error_input(
            error,
            "the bodies of %s have no softening length; give gravity.softening, as one length for all "
            "or a list from type 0",
            parameters->input.file ? parameters->input.file : "a galaxy from a file");
    for (int type = 0; type < TYPE_COUNT; type++)
        parameters->gravity.softening[type] = list_for_type(lengths, type);
    return check_reach(parameters, "gravity.softening", lengths, counts, error) &&
           check_reach(parameters, "gravity.softening_cap", parameters->softening_cap, counts, error);
}

static bool check_request(const Parameters *parameters, Error *error)
{
    if (parameters->output.format > FORMAT_HDF5)
        return error_input(
            error, "%s: output.format is for ic and convert; leave it out, and convert the HDF5 results",
            parameters_origin(parameters, "output.format"));
    return universe_check_request(parameters, error);
}

/* A run draws frames when it writes diagnostics, and fits its longest step to the shortest of
 * its intervals. */
static bool fit_frames(Parameters *parameters, const Snapshot *start, Error *error)
{
    OutputSettings *output = &parameters->output;
    const double frames = parameters->render.interval;
    if (frames == 0)
        return true;
    if (output->diagnostics_interval == 0)
        output->diagnostics_interval = frames;
    const bool by_snapshots = output->interval > 0 && output->interval < output->diagnostics_interval;
    const double parts[2] = {frames / output->diagnostics_interval,
                             by_snapshots ? frames / output->interval : 1};
    for (int p = 0; p < 2; p++)
        if (fabs(parts[p] - round(parts[p])) > 1e-9 * parts[p])
            return error_input(
                error,
                "%s: frames would be unevenly spaced; make render.interval a whole multiple of output.%s",
                parameters_origin(parameters, "render.interval"), p ? "interval" : "diagnostics_interval");
    const Layers layers = layers_choose(start->bodies, &parameters->render);
    return view_aim(&(View){0}, start, &layers, parameters,
                    error); /* refuses now what the first frame would */
}

static void fill_physics(Parameters *parameters, const SnapshotHeader *header)
{
    parameters->gravity.constant = header->units.constant;
    parameters->gravity.box = header->box_size;
}

static bool check_room_for_mesh(const Parameters *parameters, uint64_t total, Error *error)
{
    const double bytes = gravity_mesh_bytes(&parameters->gravity, total) / (double)total;
    return capacity_check("with this pm.mesh", total, RUN_BYTES_PER_BODY + (size_t)bytes, error);
}

bool start_simulation(Parameters *parameters, Snapshot *start, Error *error)
{
    SnapshotSource source;
    *start = (Snapshot){0};
    if (!check_request(parameters, error) ||
        !origin_load(parameters, RUN_BYTES_PER_BODY, start, &source, error))
        return false;
    if (!origin_check_nothing_is_guessed(parameters, &start->header, source.counts[0], error) ||
        !universe_adopt(parameters, &start->header, error) ||
        !universe_check_inferred(parameters, start, error) ||
        !origin_check_units_known(parameters, &start->header, error) ||
        !universe_check_bodies(parameters, start, error) ||
        !fill_softening(parameters, source.counts, error) || !fit_frames(parameters, start, error))
        return origin_discard(start);
    if (start->header.comoving && start->header.hubble == 0)
        say("Forces do not depend on h, but snapshots will state h = 1; cosmology.hubble gives the true one");
    fill_physics(parameters, &start->header);
    return check_room_for_mesh(parameters, counts_total(source.counts), error) || origin_discard(start);
}

bool start_again(Parameters *parameters, const Snapshot *resumed, Error *error)
{
    SnapshotHeader header = resumed->header;
    fill_physics(parameters, &header);
    return check_request(parameters, error) && universe_adopt(parameters, &header, error) &&
           fill_softening(parameters, (uint64_t[TYPE_COUNT]){0}, error) &&
           fit_frames(parameters, resumed, error);
}

bool start_survey(Parameters *parameters, uint64_t *total, double *time, Error *error)
{
    SnapshotHeader header = {0};
    bool found = check_request(parameters, error) && origin_survey(parameters, total, &header, error);
    *time = header.time;
    found = found && universe_supply(parameters, &header, error) &&
            universe_check_stated(parameters, &header, error) &&
            parameters_convert(parameters, header.units, header.comoving, error) &&
            universe_adopt(parameters, &header, error);
    fill_physics(parameters, &header);
    return found;
}
