/* `orbis convert` and `orbis ic`, which differ only in where their bodies come from. */
#include <inttypes.h>
#include <omp.h>

#include "cli/commands.h"
#include "cli/origin.h"
#include "cli/say.h"
#include "gravity/bounds.h"
#include "mpi/comm.h"

static void warn_of_bodies_outside_box(const Snapshot *snapshot)
{
    const Bodies *bodies = snapshot->bodies;
    const double side = snapshot->header.box_size;
    uint64_t outside = 0;
    for (size_t i = 0; side > 0 && i < bodies->count; i++) {
        const double x = bodies->position[0][i], y = bodies->position[1][i], z = bodies->position[2][i];
        outside += x < 0 || y < 0 || z < 0 || x > side || y > side || z > side;
    }
    outside = comm_total(outside);
    if (outside)
        say("%" PRIu64 " bodies are outside the box, 0 to %g; yt needs a bounding_box to see them, and "
            "box.periodic=yes would wrap them",
            outside, side);
}

bool command_convert(const Arguments *arguments, Error *error)
{
    Parameters *parameters = arguments->parameters;
    parameters->output.acceleration = parameters->output.potential = false; /* no forces are computed */
    Snapshot snapshot;
    SnapshotSource source;
    if (!snapshot_check_output(arguments->output, parameters, error) ||
        !origin_load(parameters, STORED_BYTES_PER_BODY, &snapshot, &source, error))
        return false;
    if (!units_known(snapshot.header.units))
        say("%s does not state its units, so neither will %s; units.system would add them",
            parameters->input.file, arguments->output);
    if (source.counts[0])
        say("Gas keeps its positions, velocities, masses and IDs, and nothing else; yt ignores the units of "
            "a file with gas");
    if (parameters->universe.periodic && snapshot.header.box_size > 0)
        wrap_bodies(snapshot.bodies, snapshot.header.box_size);
    warn_of_bodies_outside_box(&snapshot);
    const double start = omp_get_wtime();
    const bool written = snapshot_write(arguments->output, &snapshot, parameters, error);
    if (written)
        say("Wrote %" PRIu64 " bodies to %s in %.3g s", comm_total(snapshot.bodies->count), arguments->output,
            omp_get_wtime() - start);
    bodies_destroy(snapshot.bodies);
    return written;
}

bool command_ic(const Arguments *arguments, Error *error)
{
    if (!arguments->output)
        return error_input(error, "ic needs a file to write; add -o OUT.hdf5");
    origin_derive_softening(arguments->parameters);
    return command_convert(arguments, error);
}
