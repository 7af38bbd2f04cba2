#include "analysis/results.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/memory.h"
#include "core/paths.h"
#include "mpi/comm.h"

char *results_frame(const char *folder, uint64_t number)
{
    return memory_printf("%s/" FRAME_NAME, folder, (int)number);
}

uint64_t results_frame_count(const char *folder)
{
    uint64_t count = 0;
    for (bool found = comm_rank() == 0; found; count += found) {
        char *path = results_frame(folder, count);
        found = path_is_file(path);
        free(path);
    }
    return comm_total(count);
}

/* Of a set of files, the first stands for all. */
static int is_snapshot(const struct dirent *entry)
{
    return !fnmatch("snap*_+([0-9])?(.0)?(.hdf5)", entry->d_name, FNM_EXTMATCH);
}

/* One rank looks, since a run that is going on may add a file at any moment. */
PathList results_snapshots(const char *folder)
{
    struct dirent **entries = NULL;
    const int found = comm_rank() == 0 ? scandir(folder, &entries, is_snapshot, versionsort) : 0;
    PathList list = {.count = comm_total(found > 0 ? (uint64_t)found : 0)};
    list.paths = memory_allocate(list.count, sizeof *list.paths);
    for (size_t s = 0; s < list.count; s++) {
        char name[sizeof entries[s]->d_name] = "";
        if (entries) {
            strcpy(name, entries[s]->d_name);
            free(entries[s]);
        }
        comm_broadcast(name, sizeof name);
        list.paths[s] = memory_printf("%s/%s", folder, name);
    }
    free(entries);
    return list;
}

void path_list_free(PathList *list)
{
    for (size_t s = 0; s < list->count; s++)
        free(list->paths[s]);
    free(list->paths);
    *list = (PathList){0};
}

bool path_is_folder(const char *path)
{
    struct stat status;
    return !stat(path, &status) && S_ISDIR(status.st_mode);
}

bool results_make_folder(const char *folder, Error *error)
{
    if (comm_rank() == 0 && !path_is_folder(folder) && mkdir(folder, 0777))
        error_input(error, "cannot make the folder %s: %s; choose a place that you may write to", folder,
                    strerror(errno));
    return comm_agree(error);
}
