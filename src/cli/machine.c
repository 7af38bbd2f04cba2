#include "cli/machine.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "cli/say.h"
#include "core/text.h"
#include "mpi/comm.h"
#include "mpi/placement.h"

enum { RANKS_SHOWN = 8 };

/* Collective. A new string such as "rank 0 on A; rank 1 on B", from each rank's own place. */
static char *list_ranks(const char *own)
{
    Gathered places = comm_gather(own, comm_rank() < RANKS_SHOWN ? strlen(own) + 1 : 0, 1);
    char *line = NULL;
    for (int rank = 0; rank < comm_size() && rank < RANKS_SHOWN; rank++)
        string_append(&line, "%srank %d on %s", rank ? "; " : "", rank,
                      (char *)places.data + places.start[rank]);
    if (comm_size() > RANKS_SHOWN)
        string_append(&line, "; ...");
    gathered_free(&places);
    return line;
}

void say_machine(const char *gpu)
{
    const Placement placement = placement_find();
    char *cores = placement_describe(&placement.allowed), *binding = list_ranks(cores);
    say("Nodes: %d; binding to cores: %s", placement.nodes, binding);
    free(binding);
    free(cores);
    if (gpu && comm_size() > 1) {
        char *devices = list_ranks(gpu);
        say("GPUs: %s", devices);
        free(devices);
    }
    /* On the worst node, or rank. */
    enum { IDLE, CROWDED, FAULTS };
    double worst[FAULTS] = {[IDLE] = placement.granted_cores - placement.reached_cores,
                            [CROWDED] = omp_get_max_threads() - placement.own_cores};
    comm_max(worst, FAULTS);
    if (worst[IDLE] > 0)
        say("Binding leaves %g of a node's %d cores idle; start more ranks, or bind them more widely, as "
            "with mpirun --bind-to socket",
            worst[IDLE], placement.granted_cores);
    if (worst[CROWDED] > 0)
        say("A rank has more threads than cores of its own, which is slow; leave OMP_NUM_THREADS unset");
}
