/* Chooses the format of an output file, and guards the input from it. */
#include <stdlib.h>
#include <string.h>

#include "core/paths.h"
#include "io/file_set.h"
#include "io/staged_file.h"
#include "io/type_counts.h"
#include "io/writer.h"
#include "mpi/comm.h"

static const struct {
    bool (*write)(const Output *output, Error *error);
    const char *extensions[4];
} formats[] = {
    [FORMAT_HDF5] = {hdf5_write, {".hdf5", ".h5", ".hdf"}},
    [FORMAT_GADGET2] = {gadget_write, {".gadget", ".gadget2", ".g2"}},
    [FORMAT_TIPSY] = {tipsy_write, {".tipsy", ".std"}},
    [FORMAT_TEXT] = {text_write, {".txt"}},
    [FORMAT_CSV] = {text_write, {".csv"}},
};

/* FORMAT_AUTO if neither the settings nor the name tell. */
static Format format_of(const char *path, const OutputSettings *settings)
{
    for (Format format = FORMAT_HDF5; settings->format == FORMAT_AUTO && format <= FORMAT_CSV; format++)
        for (const char *const *extension = formats[format].extensions; *extension; extension++)
            if (!strcasecmp(path_extension(path), *extension))
                return format;
    return settings->format;
}

static bool is_in_set(const char *path, const char *input)
{
    char *named = file_set_find(input);
    bool found = path_same_file(path, named), more = path_is_file(path);
    for (uint64_t number = 0; more && !found; number++) {
        char *member = file_set_member(named, number);
        more = member && path_is_file(member);
        found = more && path_same_file(path, member);
        free(member);
    }
    free(named);
    return found;
}

static bool check_name(const char *path, const Parameters *parameters, Error *error)
{
    if (format_of(path, &parameters->output) == FORMAT_AUTO)
        error_input(
            error,
            "the name %s does not tell a format; end it with .hdf5, .gadget, .tipsy, .txt or .csv, or give "
            "output.format",
            path);
    else if (comm_rank() == 0 &&
             ((parameters->input.file && is_in_set(path, parameters->input.file)) ||
              (parameters->field.spectrum && path_same_file(path, parameters->field.spectrum)) ||
              (parameters->file && path_same_file(path, parameters->file))))
        error_input(error, "%s is an input, and would be replaced; write to another name", path);
    return comm_agree(error);
}

bool snapshot_check_output(const char *path, const Parameters *parameters, Error *error)
{
    return check_name(path, parameters, error) && staged_probe(path, error);
}

static bool any_is_labelled(const Bodies *bodies)
{
    uint16_t bits = 0;
    for (size_t i = 0; i < bodies->count; i++)
        bits |= bodies->galaxy[i];
    return comm_total(bits) > 0;
}

static size_t real_size_of(const Parameters *parameters)
{
    return parameters->output.precision == PRECISION_SINGLE ? sizeof(float) : sizeof(double);
}

uint64_t snapshot_size(const Parameters *parameters, uint64_t total)
{
    return hdf5_size(&(Output){.bodies = &(Bodies){0},
                               .parameters = parameters,
                               .real_size = real_size_of(parameters),
                               .total = total,
                               .labelled = true});
}

static bool write_file(const char *path, const Snapshot *snapshot, double velocity_scale,
                       const Parameters *parameters, bool durable, Error *error)
{
    if (!check_name(path, parameters, error))
        return false;
    Output output = {.path = path,
                     .format = format_of(path, &parameters->output),
                     .bodies = snapshot->bodies,
                     .header = &snapshot->header,
                     .parameters = parameters,
                     .labelled = any_is_labelled(snapshot->bodies),
                     .durable = durable,
                     .velocity_scale = velocity_scale,
                     .real_size = real_size_of(parameters)};
    count_types(snapshot->bodies, output.totals);
    memcpy(output.before, output.totals, sizeof output.before);
    comm_sum_counts(output.totals, TYPE_COUNT);
    comm_counts_before(output.before, TYPE_COUNT);
    output.total = counts_total(output.totals);
    return formats[output.format].write(&output, error);
}

bool snapshot_write(const char *path, const Snapshot *snapshot, const Parameters *parameters, Error *error)
{
    return write_file(path, snapshot, 1, parameters, false, error);
}

bool snapshot_write_durably(const char *path, const Snapshot *snapshot, double velocity_scale,
                            const Parameters *parameters, Error *error)
{
    return write_file(path, snapshot, velocity_scale, parameters, true, error);
}
