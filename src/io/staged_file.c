#include "io/staged_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/memory.h"
#include "mpi/comm.h"

static bool write_failed(const StagedFile *file, Error *error)
{
    return error_failure(error, "cannot write %s: %s; check the disk and your quota", file->path,
                         strerror(errno));
}

/* MPI-IO and HDF5 recover badly from a full disk, so we ask for the space before they do. */
static void create(const StagedFile *file, uint64_t bytes, Error *error)
{
    struct stat status;
    if (!stat(file->path, &status) && !S_ISREG(status.st_mode)) {
        error_input(error, "cannot write %s: it is a folder, a pipe or a device; name a file", file->path);
        return;
    }
    unlink(file->partial); /* the last ranks of a killed job may still be writing to it */
    const int descriptor = open(file->partial, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (descriptor < 0) {
        error_input(error, "cannot write %s: %s; choose a folder that exists and that you may write to",
                    file->path, strerror(errno));
        return;
    }
    /* Growing it first meets any limit on a file's size. Reserved blocks are also quicker to fill. */
    if (ftruncate(descriptor, (off_t)bytes) || ftruncate(descriptor, 0))
        write_failed(file, error);
    else if (bytes && fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, (off_t)bytes) &&
             (errno == ENOSPC || errno == EDQUOT))
        error_failure(error, "cannot write %s: %s; make room for %.3g MB", file->path, strerror(errno),
                      (double)bytes / 1e6);
    close(descriptor);
}

static void release(StagedFile *file, bool remove)
{
    if (remove && comm_rank() == 0)
        unlink(file->partial);
    free(file->path);
    free(file->partial);
}

static bool begin(StagedFile *file, const char *path, const char *tag, uint64_t bytes, Error *error)
{
    *file =
        (StagedFile){memory_printf("%s", path), memory_printf("%s%s.partial", path, tag), .descriptor = -1};
    if (comm_rank() == 0)
        create(file, bytes, error);
    if (comm_agree(error))
        return true;
    release(file, true);
    return false;
}

bool staged_begin(StagedFile *file, const char *path, uint64_t bytes, Error *error)
{
    return begin(file, path, "", bytes, error);
}

bool staged_begin_tagged(StagedFile *file, const char *path, uint64_t bytes, Error *error)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char tag[10];
    snprintf(tag, sizeof tag, ".%08x", (unsigned)now.tv_nsec ^ (unsigned)getpid() << 16);
    comm_broadcast(tag, sizeof tag);
    return begin(file, path, tag, bytes, error);
}

void staged_write(StagedFile *file, uint64_t offset, const void *data, size_t bytes, Error *error)
{
    for (size_t done = 0; done < bytes && error->status == STATUS_DONE;) {
        if (file->descriptor < 0)
            file->descriptor = open(file->partial, O_WRONLY);
        const ssize_t written = file->descriptor < 0 ? -1
                                                     : pwrite(file->descriptor, (const char *)data + done,
                                                              bytes - done, (off_t)(offset + done));
        if (written < 0)
            write_failed(file, error);
        done += (size_t)written;
    }
}

/* Any failure shows in the flush itself. */
void staged_start_flush(StagedFile *file)
{
    if (file->descriptor < 0)
        file->descriptor = open(file->partial, O_WRONLY);
    sync_file_range(file->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
}

bool flush_to_disk(const char *path)
{
    const int descriptor = open(path, O_RDONLY);
    const bool flushed = descriptor >= 0 && (!fsync(descriptor) || errno == EINVAL);
    return (descriptor < 0 || !close(descriptor)) && flushed;
}

static bool put_in_place(const StagedFile *file)
{
    if ((file->previous && rename(file->path, file->previous) && errno != ENOENT) ||
        rename(file->partial, file->path))
        return false;
    char *copy = memory_printf("%s", file->path);
    const bool placed = !file->durable || flush_to_disk(dirname(copy));
    free(copy);
    return placed;
}

bool staged_finish(StagedFile *file, Error *error)
{
    if ((file->descriptor >= 0 && close(file->descriptor)) ||
        (file->durable && !flush_to_disk(file->partial)))
        write_failed(file, error);
    if (comm_agree(error) && comm_rank() == 0 && !put_in_place(file))
        write_failed(file, error);
    const bool finished = comm_agree(error);
    release(file, !finished);
    return finished;
}

static void remove_leftovers(const char *path)
{
    char *copy = memory_printf("%s", path);
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    DIR *listing = opendir(dirname(copy));
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (!strncmp(entry->d_name, name, strlen(name)) &&
            !fnmatch(STAGED_ENDING, entry->d_name + strlen(name), FNM_EXTMATCH))
            unlinkat(dirfd(listing), entry->d_name, 0);
    if (listing)
        closedir(listing);
    free(copy);
}

bool staged_probe(const char *path, Error *error)
{
    if (comm_rank() == 0)
        remove_leftovers(path);
    StagedFile file;
    if (!staged_begin(&file, path, 0, error))
        return false;
    release(&file, true);
    return true;
}

bool staged_write_whole(const char *path, const void *data, size_t bytes, Error *error)
{
    StagedFile file;
    if (!staged_begin(&file, path, bytes, error))
        return false;
    staged_write(&file, 0, data, comm_rank() == 0 ? bytes : 0, error);
    return staged_finish(&file, error);
}
