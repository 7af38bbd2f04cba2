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
#include "io/staged_file.h"
#include "mpi/comm.h"

#define NUMBERED "@(snapshot_+([0-9]).hdf5|power_+([0-9]).csv)"

static const char *const log_names[RUN_LOG_COUNT] = {"diagnostics.csv", "timing.csv", "force_error.csv",
                                                     "galaxies.csv", RUN_CHANGES};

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

bool run_folder_make(const char *folder, Error *error)
{
    if (comm_rank() == 0) {
        make_folders(folder);
        const int cause = errno;
        char *inside = memory_printf("%s/.", folder);
        if (access(inside, R_OK | W_OK | X_OK))
            error_input(error, "cannot write to the folder %s: %s; choose another output.dir", folder,
                        strerror(errno == ENOENT ? cause : errno));
        free(inside);
    }
    return comm_agree(error);
}

static bool is_result(const char *name)
{
    for (int log = 0; log < RUN_LOG_COUNT; log++)
        if (!strcmp(name, log_names[log]))
            return true;
    return !fnmatch("@(" RUN_PARAMETERS "|checkpoint*.hdf5|" NUMBERED ")", name, FNM_EXTMATCH);
}

bool run_folder_check_unused(const char *folder, Error *error)
{
    DIR *listing = comm_rank() == 0 ? opendir(folder) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (is_result(entry->d_name))
            error_input(error,
                        "%s already holds another run's %s, and no checkpoint to resume from; choose another "
                        "output.dir, or move that one away",
                        folder, entry->d_name);
    if (listing)
        closedir(listing);
    return comm_agree(error);
}

bool run_folder_write_parameters(const Parameters *parameters, Error *error)
{
    char *path = memory_printf("%s/" RUN_PARAMETERS, parameters->output.dir),
         *text = parameters_text(parameters);
    const bool written = staged_write_whole(path, text, strlen(text), error);
    free(text);
    free(path);
    return written;
}

static void refuse_write(const char *path, Error *error)
{
    error_failure(error, "cannot write %s: %s; check the disk and your quota", path, strerror(errno));
}

bool run_folder_append(const char *folder, const char *name, const char *text, Error *error)
{
    char *path = memory_printf("%s/%s", folder, name);
    FILE *file = comm_rank() == 0 ? fopen(path, "a") : NULL;
    if (comm_rank() == 0 && (!file || (fputs(text, file) == EOF) | fclose(file)))
        refuse_write(path, error);
    free(path);
    return comm_agree(error);
}

bool run_folder_mark(const char *folder, FolderMark *mark, Error *error)
{
    for (int log = 0; log < RUN_LOG_COUNT && comm_rank() == 0; log++) {
        char *path = memory_printf("%s/%s", folder, log_names[log]);
        struct stat status;
        mark->log_bytes[log] = stat(path, &status) ? 0 : (uint64_t)status.st_size;
        if (mark->log_bytes[log] && !flush_to_disk(path))
            refuse_write(path, error);
        free(path);
    }
    comm_broadcast(mark->log_bytes, sizeof mark->log_bytes);
    return comm_agree(error);
}

static bool is_beyond(const char *name, const FolderMark *mark)
{
    if (!fnmatch(NUMBERED, name, FNM_EXTMATCH))
        return strtoull(strchr(name, '_') + 1, NULL, 10) >= mark->snapshots;
    return !fnmatch("@(checkpoint*.hdf5|" NUMBERED ")" STAGED_ENDING, name, FNM_EXTMATCH);
}

bool run_folder_rewind(const char *folder, const FolderMark *mark, Error *error)
{
    DIR *listing = comm_rank() == 0 ? opendir(folder) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (is_beyond(entry->d_name, mark))
            unlinkat(dirfd(listing), entry->d_name, 0);
    if (listing)
        closedir(listing);
    for (int log = 0; log < RUN_LOG_COUNT && comm_rank() == 0; log++) {
        char *path = memory_printf("%s/%s", folder, log_names[log]);
        struct stat status;
        if (!stat(path, &status) && (uint64_t)status.st_size > mark->log_bytes[log] &&
            truncate(path, (off_t)mark->log_bytes[log]))
            refuse_write(path, error);
        free(path);
    }
    return comm_agree(error);
}

char *run_folder_checkpoint(const char *folder, CheckpointAge age)
{
    return memory_printf("%s/checkpoint%s.hdf5", folder, age == CHECKPOINT_NEWEST ? "" : "_previous");
}

char *run_folder_snapshot(const char *folder, uint64_t number)
{
    return memory_printf("%s/snapshot_%04" PRIu64 ".hdf5", folder, number);
}

char *run_folder_power(const char *folder, uint64_t number)
{
    return memory_printf("%s/power_%04" PRIu64 ".csv", folder, number);
}
