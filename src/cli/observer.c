#include "cli/observer.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/galaxy_table.h"
#include "analysis/picture.h"
#include "analysis/results.h"
#include "core/expansion.h"
#include "core/memory.h"
#include "mpi/comm.h"

/* All that one call leaves for the next. */
typedef struct {
    View view;
    double start, latest; /* the times of the run's start, and of the latest frame */
    uint64_t frames;      /* drawn so far */
} Film;

struct Observer {
    const Parameters *parameters;
    GalaxyTable galaxies;
    char *frame_folder;
    Film film;
};

Observer *observer_create(const Parameters *parameters, double start)
{
    Observer *observer = memory_allocate(1, sizeof *observer);
    *observer =
        (Observer){parameters, .frame_folder = memory_printf("%s/" RUN_FRAMES, parameters->output.dir),
                   .film.start = start};
    return observer;
}

void observer_list_state(Observer *observer, Ledger *ledger)
{
    LEDGER_ADD(ledger, "observer.film", observer->film);
}

bool observer_check_unused(const Parameters *parameters, Error *error)
{
    char *folder = memory_printf("%s/" RUN_FRAMES, parameters->output.dir);
    if (parameters->render.interval > 0 && results_frame_count(folder))
        error_input(error,
                    "%s already holds another run's frames; choose another output.dir, or move them away",
                    folder);
    free(folder);
    return error->status == STATUS_DONE;
}

/* The last goes first, so that an interruption leaves no gap. */
static void remove_later_frames(const Observer *observer)
{
    for (uint64_t frame = results_frame_count(observer->frame_folder);
         comm_rank() == 0 && frame-- > observer->film.frames;) {
        char *path = results_frame(observer->frame_folder, frame);
        remove(path);
        free(path);
    }
}

bool observer_open(Observer *observer, const SnapshotHeader *header, Error *error)
{
    const bool draws = observer->parameters->render.interval > 0;
    if (draws)
        remove_later_frames(observer);
    return galaxy_table_open(&observer->galaxies, observer->parameters, header, error) &&
           (!draws || results_make_folder(observer->frame_folder, error));
}

static double intervals_until(const Observer *observer, double time)
{
    return floor(time_between(observer->parameters->universe.comoving, observer->film.start, time) /
                     observer->parameters->render.interval +
                 1e-6);
}

bool observer_draws(const Observer *observer, double time)
{
    const Film *film = &observer->film;
    return observer->parameters->render.interval > 0 &&
           !(film->frames && intervals_until(observer, time) == intervals_until(observer, film->latest));
}

static bool draw(Observer *observer, const Snapshot *snapshot, Error *error)
{
    Film *film = &observer->film;
    film->latest = snapshot->header.time;
    char *path = results_frame(observer->frame_folder, film->frames++);
    const bool written = picture_write(path, &film->view, snapshot, observer->parameters, error);
    free(path);
    return written;
}

bool observer_record(Observer *observer, const Snapshot *snapshot, const Residence *settled, Error *error)
{
    return galaxy_table_append(&observer->galaxies, snapshot, settled, error) &&
           (!observer_draws(observer, snapshot->header.time) || draw(observer, snapshot, error));
}

void observer_destroy(Observer *observer)
{
    if (!observer)
        return;
    table_close(&observer->galaxies.table);
    free(observer->frame_folder);
    free(observer);
}
