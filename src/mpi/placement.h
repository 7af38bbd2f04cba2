/* Which cores the ranks run on. A core is what the kernel calls a CPU, and so may be a hardware thread. */
#pragma once

#include <sched.h>

typedef struct {
    cpu_set_t allowed; /* to this rank */
    int own_cores;     /* one that several ranks may run on counts as a fraction for each; at least 1 */
    int node_ranks, node_threads;
    int reached_cores; /* on this node, by any rank */
    int granted_cores; /* on this node, to the job */
    int nodes;
} Placement;

/* Collective. */
Placement placement_find(void);

/* Collective. Unless OMP_NUM_THREADS is set, takes a thread for each core that this rank has to itself. */
void placement_choose_threads(void);

/* A new string such as "0-3,8". */
char *placement_describe(const cpu_set_t *cores);
