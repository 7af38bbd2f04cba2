#include "io/run_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/memory.h"
#include "mpi/comm.h"

static void make_folders(const char *folder)
{
    char *path = memory_printf("%s/", folder);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdir(path, 0777);
        *slash = '/';
    }
    free(path);
}

static bool is_result(const char *name)
{
    return !fnmatch(
        "@(parameters.ini|diagnostics.csv|timing.csv|force_error.csv|checkpoint*|snapshot_+([0-9]).hdf5)",
        name, FNM_EXTMATCH);
}

static void refuse_taken(const char *folder, const char *name, Error *error)
{
    error_input(error, "%s already holds another run's %s; choose another output.dir, or move that one away",
                folder, name);
}

static void inspect(const char *folder, Error *error)
{
    make_folders(folder);
    const int cause = errno;
    DIR *listing = opendir(folder);
    if (!listing || access(folder, W_OK | X_OK))
        error_input(error, "cannot write to the folder %s: %s; choose another output.dir", folder,
                    strerror(errno == ENOENT ? cause : errno));
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (is_result(entry->d_name))
            refuse_taken(folder, entry->d_name, error);
    closedir(listing);
}

bool run_folder_prepare(const char *folder, Error *error)
{
    if (comm_rank() == 0)
        inspect(folder, error);
    return comm_agree(error);
}

static void write_parameters(const Parameters *parameters, Error *error)
{
    char *path = memory_printf("%s/parameters.ini", parameters->output.dir),
         *text = parameters_text(parameters);
    FILE *file = fopen(path, "wx");
    if (!file && errno == EEXIST)
        refuse_taken(parameters->output.dir, "parameters.ini", error);
    else if (!file || (fputs(text, file) == EOF) | fclose(file))
        error_input(error, "cannot write %s: %s; choose another output.dir", path, strerror(errno));
    free(text);
    free(path);
}

bool run_folder_claim(const Parameters *parameters, Error *error)
{
    if (comm_rank() == 0)
        write_parameters(parameters, error);
    return comm_agree(error);
}

char *run_folder_snapshot(const char *folder, uint64_t number)
{
    return memory_printf("%s/snapshot_%04" PRIu64 ".hdf5", folder, number);
}
