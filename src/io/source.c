#include "io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/memory.h"

bool source_open(Source *source, const char *path, Error *error)
{
    *source =
        (Source){.descriptor = open(path, O_RDONLY | O_NONBLOCK)}; /* a pipe would wait for its writer */
    if (source->descriptor < 0)
        return error_input(error, "cannot read %s: %s", path, strerror(errno));
    source->path = memory_printf("%s", path);
    struct stat status;
    if (fstat(source->descriptor, &status) || !S_ISREG(status.st_mode))
        return error_input(error, "%s is a folder, a pipe or a device; name a file of bodies", path);
    source->size = (uint64_t)status.st_size;
    return source_read(source, 0, source_head(source).length, source->head, error);
}

void source_close(Source *source)
{
    if (source->path)
        close(source->descriptor);
    free(source->path);
    source->path = NULL;
}

bool source_reaches(const Source *source, double bytes, Error *error)
{
    return bytes <= (double)source->size ||
           error_input(error,
                       "%s is truncated: it has %" PRIu64
                       " bytes and needs at least %.0f; copy or write it again",
                       source->path, source->size, bytes);
}

bool source_read(const Source *source, uint64_t offset, size_t bytes, void *to, Error *error)
{
    if (!source_reaches(source, (double)offset + (double)bytes, error))
        return false;
    for (size_t done = 0; done < bytes;) {
        const ssize_t got =
            pread(source->descriptor, (char *)to + done, bytes - done, (off_t)(offset + done));
        if (got <= 0)
            return error_failure(error, "cannot read %s: %s", source->path,
                                 got ? strerror(errno) : "it has shrunk");
        done += (size_t)got;
    }
    return true;
}
