#include "core/paths.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/memory.h"

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_from(const char *file, const char *path)
{
    const char *home = getenv("HOME");
    if (home && !strncmp(path, "~/", 2))
        return memory_printf("%s%s", home, path + 1);
    if (!file || path[0] == '/')
        return memory_printf("%s", path);
    return memory_printf("%.*s%s", (int)(file_name(file) - file), file, path);
}

char *path_absolute(const char *path)
{
    char *folder = path[0] == '/' ? NULL : getcwd(NULL, 0);
    char *absolute = folder ? memory_printf("%s/%s", folder, path) : memory_printf("%s", path);
    free(folder);
    return absolute;
}

const char *path_extension(const char *path)
{
    const char *dot = strrchr(file_name(path), '.');
    return dot ? dot : path + strlen(path);
}

bool path_is_file(const char *path)
{
    struct stat status;
    return !stat(path, &status) && !S_ISDIR(status.st_mode);
}

bool path_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}
