#include "io/file_set.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/paths.h"

char *file_set_find(const char *path)
{
    const char *extension = path_extension(path);
    char *const candidates[] = {
        memory_printf("%s", path),
        memory_printf("%s.0.hdf5", path),
        memory_printf("%s.0", path),
        memory_printf("%.*s.0%s", (int)(extension - path), path, extension),
    };
    enum { COUNT = sizeof candidates / sizeof *candidates };
    size_t found = 0;
    while (found < COUNT && !path_is_file(candidates[found]))
        found++;
    char *first = memory_printf("%s", found < COUNT ? candidates[found] : path);
    for (size_t c = 0; c < COUNT; c++)
        free(candidates[c]);
    return first;
}

static bool is_numbered(const char *extension)
{
    return strlen(extension) > 1 && strspn(extension + 1, "0123456789") == strlen(extension + 1);
}

char *file_set_member(const char *member, uint64_t number)
{
    const char *last = path_extension(member), *suffix = is_numbered(last) ? "" : last;
    char *numbered = memory_printf("%.*s", (int)(strlen(member) - strlen(suffix)), member);
    const char *old = path_extension(numbered);
    char *path = is_numbered(old)
                     ? memory_printf("%.*s.%" PRIu64 "%s", (int)(old - numbered), numbered, number, suffix)
                     : NULL;
    free(numbered);
    return path;
}
