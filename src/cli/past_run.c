#include "cli/past_run.h"

#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/origin.h"
#include "core/memory.h"
#include "core/paths.h"
#include "mpi/comm.h"

static bool is_inherited(const char *key, bool aimed)
{
    const Text text = text_of(key);
    if (text_is(text, "render.centre") || text_is(text, "render.follow"))
        return !aimed;
    return text_starts_with(text, "render.") || text_starts_with(text, "background.") ||
           text_is(text, "time.end") || text_is(text, "units.system") || text_is(text, "box.periodic") ||
           text_is(text, "cosmology.comoving");
}

bool past_run_settings(const char *folder, Parameters *parameters, Error *error)
{
    char *whole = path_absolute(folder), *path = memory_printf("%s/parameters.ini", whole);
    Arguments run = {0};
    const bool aimed =
        parameters_given(parameters, "render.centre") || parameters_given(parameters, "render.follow");
    bool taken =
        !comm_total(path_is_file(path)) || arguments_parse(command_find("run"), 1, &path, &run, error);
    for (size_t k = 0; taken && run.parameters && k < run.parameters->given_count; k++) {
        const GivenKey *given = &run.parameters->given[k];
        if (is_inherited(given->key, aimed) && !parameters_given(parameters, given->key))
            taken = parameters_set(parameters, text_of(given->key), text_of(given->value), 0, error);
    }
    arguments_free(&run);
    free(path);
    free(whole);
    return taken;
}

bool past_run_snapshot(const char *path, Parameters *parameters, Snapshot *snapshot, Error *error)
{
    SnapshotSource source;
    *snapshot = (Snapshot){0};
    return parameters_set(parameters, text_of("input.file"), text_of(path), 0, error) &&
           origin_load(parameters, STORED_BYTES_PER_BODY, snapshot, &source, error);
}
