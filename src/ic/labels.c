#include "ic/labels.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "mpi/comm.h"

/* What fits in a section heading of parameters.ini. */
enum { LONGEST_GALAXY_NAME = 41 };

bool labels_name(const Parameters *parameters, SnapshotHeader *header, Error *error)
{
    if (parameters->galaxy_count > MOST_GALAXY_NAMES)
        return error_input(error, "there are %zu [galaxy.NAME] sections; keep at most %d",
                           parameters->galaxy_count, MOST_GALAXY_NAMES);
    memset(header->galaxy_names, 0, sizeof header->galaxy_names);
    for (size_t g = 0; g < parameters->galaxy_count; g++) {
        const char *name = parameters->galaxies[g].name;
        if (strlen(name) > LONGEST_GALAXY_NAME || strchr(name, ']'))
            return error_input(error,
                               "the name in [galaxy.%.80s] must have at most %d characters, and no ']'", name,
                               LONGEST_GALAXY_NAME);
        strcpy(header->galaxy_names[g], name);
    }
    return true;
}

/* Such as "1-1000" or "7". */
static bool parse_range(Text text, uint64_t *first, uint64_t *last)
{
    const bool single = !memchr(text.start, '-', text.length);
    const Text start = text_trim(text_take(&text, '-'));
    return text_to_count(start, '.', first) && text_to_count(single ? start : text_trim(text), '.', last) &&
           *first <= *last;
}

static void label_range(const Parameters *parameters, uint16_t label, Text range, const char *origin,
                        Bodies *bodies, Error *error)
{
    const char *name = parameters->galaxies[label - 1].name;
    uint64_t first, last, found = 0;
    if (!parse_range(range, &first, &last)) {
        error_input(error, "%s: galaxy.%s.ids must be ranges such as 1-1000, 5001-6000, not '%.*s'", origin,
                    name, TEXT_SHOWN(range));
        return;
    }
    for (size_t i = 0; i < bodies->count; i++) {
        if (bodies->id[i] < first || bodies->id[i] > last)
            continue;
        if (bodies->galaxy[i] && bodies->galaxy[i] != label)
            error_input(error, "%s: ID %" PRIu64 " is in both [galaxy.%s] and [galaxy.%s]; give it to one",
                        origin, bodies->id[i], parameters->galaxies[bodies->galaxy[i] - 1].name, name);
        bodies->galaxy[i] = label;
        found++;
    }
    if (!comm_total(found))
        error_input(error, "%s: no body of %s has an ID in %.*s; correct galaxy.%s.ids", origin,
                    parameters->input.file, TEXT_SHOWN(range), name);
}

bool labels_from_ids(const Parameters *parameters, Snapshot *snapshot, Error *error)
{
    Bodies *bodies = snapshot->bodies;
    bool labelled = labels_name(parameters, &snapshot->header, error);
    memset(bodies->galaxy, 0, bodies->count * sizeof *bodies->galaxy);
    for (size_t g = 0; labelled && g < parameters->galaxy_count; g++) {
        char *key = memory_printf("galaxy.%s.ids", parameters->galaxies[g].name);
        for (Text rest = text_of(parameters->galaxies[g].ids); labelled && rest.length;) {
            label_range(parameters, (uint16_t)(g + 1), text_trim(text_take(&rest, ',')),
                        parameters_origin(parameters, key), bodies, error);
            labelled = comm_agree(error);
        }
        free(key);
    }
    return labelled;
}
