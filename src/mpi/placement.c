#include "mpi/placement.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "mpi/comm.h"

/* OpenMP's places, if it has any, have already narrowed this thread's affinity to the first of them. */
static cpu_set_t allowed_cores(void)
{
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int place = 0; place < omp_get_num_places(); place++) {
        int cores[CPU_SETSIZE];
        omp_get_place_proc_ids(place, cores);
        for (int c = 0; c < omp_get_place_num_procs(place); c++)
            CPU_SET(cores[c], &allowed);
    }
    return allowed;
}

/* Asked for every core, the kernel gives those of the control group. SLURM may grant fewer without one. */
static int granted_cores(void)
{
    cpu_set_t bound, all;
    sched_getaffinity(0, sizeof bound, &bound);
    sched_setaffinity(0, sizeof all, memset(&all, 0xff, sizeof all));
    sched_getaffinity(0, sizeof all, &all);
    sched_setaffinity(0, sizeof bound, &bound);
    const char *slurm = getenv("SLURM_CPUS_ON_NODE");
    uint64_t cores;
    return slurm && text_to_count(text_of(slurm), '.', &cores) && cores > 0 &&
                   cores < (uint64_t)CPU_COUNT(&all)
               ? (int)cores
               : CPU_COUNT(&all);
}

Placement placement_find(void)
{
    enum { RANKS = CPU_SETSIZE, THREADS, SUMS };
    Placement placement = {.allowed = allowed_cores(), .granted_cores = granted_cores()};
    uint64_t users[SUMS] = {[RANKS] = 1, [THREADS] = (uint64_t)omp_get_max_threads()};
    for (int core = 0; core < CPU_SETSIZE; core++)
        users[core] = CPU_ISSET(core, &placement.allowed) != 0;
    comm_node_sum_counts(users, SUMS);
    placement.node_ranks = (int)users[RANKS];
    placement.node_threads = (int)users[THREADS];
    double share = 0, nodes = 1.0 / placement.node_ranks;
    for (int core = 0; core < CPU_SETSIZE; core++) {
        placement.reached_cores += users[core] > 0;
        share += CPU_ISSET(core, &placement.allowed) ? 1 / (double)users[core] : 0;
    }
    share *= fmin(1, (double)placement.granted_cores / placement.reached_cores);
    placement.own_cores = (int)fmax(1, share + 1e-6);
    comm_sum(&nodes, 1);
    placement.nodes = (int)lround(nodes);
    return placement;
}

void placement_choose_threads(void)
{
    const int cores = placement_find().own_cores, places = omp_get_num_places();
    if (!getenv("OMP_NUM_THREADS"))
        omp_set_num_threads(places && places < cores ? places : cores);
}

char *placement_describe(const cpu_set_t *cores)
{
    char *text = NULL;
    for (int first = 0; first < CPU_SETSIZE; first++) {
        if (!CPU_ISSET(first, cores))
            continue;
        int last = first;
        while (CPU_ISSET(last + 1, cores))
            last++;
        string_append(&text, "%s%d", text ? "," : "", first);
        if (last > first)
            string_append(&text, "-%d", last);
        first = last;
    }
    return text;
}
