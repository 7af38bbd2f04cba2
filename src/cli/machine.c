#include "cli/machine.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/say.h"
#include "core/text.h"
#include "gpu/gpu.h"
#include "mpi/comm.h"
#include "mpi/placement.h"

enum { RANKS_SHOWN = 8 };

static void say_binding(const Placement *placement)
{
    Gathered sets = comm_gather(&placement->allowed, comm_rank() < RANKS_SHOWN, sizeof placement->allowed);
    const size_t shown = sets.start[comm_size()];
    char *line = NULL;
    for (size_t rank = 0; rank < shown; rank++) {
        char *cores = placement_describe((const cpu_set_t *)sets.data + rank);
        string_append(&line, "%srank %zu on %s", rank ? "; " : "", rank, cores);
        free(cores);
    }
    say("Nodes: %d; binding to cores: %s%s", placement->nodes, line,
        shown < (size_t)comm_size() ? "; ..." : "");
    free(line);
    gathered_free(&sets);
}

static void say_devices(const char *gpu)
{
    char own[sizeof((Gpu){0}).name] = {0};
    snprintf(own, sizeof own, "%s", gpu);
    Gathered names = comm_gather(own, comm_rank() < RANKS_SHOWN, sizeof own);
    const size_t shown = names.start[comm_size()];
    char *line = NULL;
    for (size_t rank = 0; rank < shown; rank++)
        string_append(&line, "%srank %zu on %s", rank ? "; " : "", rank,
                      (char *)names.data + rank * sizeof own);
    say("GPUs: %s%s", line, shown < (size_t)comm_size() ? "; ..." : "");
    free(line);
    gathered_free(&names);
}

void say_machine(const char *gpu)
{
    const Placement placement = placement_find();
    say_binding(&placement);
    if (gpu && comm_size() > 1)
        say_devices(gpu);
    /* On the worst node, or rank. */
    enum { IDLE, CROWDED, FAULTS };
    double worst[FAULTS] = {[IDLE] = placement.granted_cores - placement.reached_cores,
                            [CROWDED] = omp_get_max_threads() - placement.own_cores};
    comm_max(worst, FAULTS);
    if (worst[IDLE] > 0)
        say("Binding leaves %g of a node's %d cores idle; start more ranks, or bind them more widely, as "
            "with "
            "mpirun --bind-to socket",
            worst[IDLE], placement.granted_cores);
    if (worst[CROWDED] > 0)
        say("A rank has more threads than cores of its own, which is slow; leave OMP_NUM_THREADS unset");
}
