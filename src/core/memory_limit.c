#include "core/memory_limit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/memory.h"

/* The number that a file starts with, or 0. */
static double first_number(const char *path)
{
    char line[64] = "";
    FILE *file = fopen(path, "r");
    if (!file)
        return 0;
    const double number = fgets(line, sizeof line, file) ? strtod(line, NULL) : 0;
    fclose(file);
    return number;
}

/* A group is bound by each of its ancestors, which is where SLURM puts a job's limit. */
static double group_limit(const char *root, char *group, const char *name)
{
    double least = INFINITY;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = 0;
        char *path = memory_printf("%s%s/%s", root, group, name);
        const double limit = first_number(path);
        free(path);
        if (limit > 0)
            least = fmin(least, limit);
    }
    return least;
}

double memory_node_limit(void)
{
    double limit = (double)sysconf(_SC_PHYS_PAGES) * getpagesize();
    FILE *groups = fopen("/proc/self/cgroup", "r");
    if (!groups)
        return limit;
    for (char line[4096]; fgets(line, sizeof line, groups);) {
        char *group = strchr(line, '/');
        if (group && !strncmp(line, "0::", 3))
            limit = fmin(limit, group_limit("/sys/fs/cgroup", group, "memory.max"));
        else if (group && strstr(line, ":memory:"))
            limit = fmin(limit, group_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
    fclose(groups);
    return limit;
}

double memory_process_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    return (double)limit.rlim_cur - first_number("/proc/self/statm") * getpagesize();
}
