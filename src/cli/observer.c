#include "cli/observer.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/galaxy_table.h"
#include "analysis/picture.h"
#include "analysis/results.h"
#include "core/memory.h"

/* All that one call leaves for the next. */
typedef struct {
    View view;
    double start;
    uint64_t intervals; /* of render.interval, from the start to the next frame */
    uint64_t frames;    /* drawn so far */
} Film;

struct Observer {
    const Parameters *parameters;
    GalaxyTable galaxies;
    char *frame_folder; /* NULL if the run draws none */
    Film film;
};

static bool prepare_frames(Observer *observer, Error *error)
{
    const char *folder = observer->frame_folder =
        memory_printf("%s/" RUN_FRAMES, observer->parameters->output.dir);
    if (results_frame_count(folder))
        return error_input(
            error, "%s already holds another run's frames; choose another output.dir, or move them away",
            folder);
    return results_make_folder(folder, error);
}

Observer *observer_create(const Parameters *parameters, const Snapshot *snapshot, Error *error)
{
    Observer *observer = memory_allocate(1, sizeof *observer);
    *observer = (Observer){parameters, .film.start = snapshot->header.time};
    if (galaxy_table_open(&observer->galaxies, parameters, &snapshot->header, error) &&
        (parameters->render.interval == 0 || prepare_frames(observer, error)))
        return observer;
    observer_destroy(observer);
    return NULL;
}

static bool draw_if_due(Observer *observer, const Snapshot *snapshot, Error *error)
{
    Film *film = &observer->film;
    const double elapsed =
        (snapshot->header.time - film->start) / observer->parameters->render.interval + 1e-6;
    if (elapsed < (double)film->intervals)
        return true;
    film->intervals = (uint64_t)elapsed + 1;
    char *path = results_frame(observer->frame_folder, film->frames++);
    const bool written = picture_write(path, &film->view, snapshot, observer->parameters, error);
    free(path);
    return written;
}

bool observer_record(Observer *observer, const Snapshot *snapshot, Error *error)
{
    return galaxy_table_append(&observer->galaxies, snapshot, error) &&
           (!observer->frame_folder || draw_if_due(observer, snapshot, error));
}

void observer_destroy(Observer *observer)
{
    if (!observer)
        return;
    table_close(&observer->galaxies.table);
    free(observer->frame_folder);
    free(observer);
}
