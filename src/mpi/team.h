/* The job's ranks, halved again and again. A rank is in one team at each depth. What the teams do takes each
 * rank a number of messages that grows as the logarithm of the job's size. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "mpi/comm.h"

enum { TEAM_DEPTHS = 32 };

/* Ranks [first, end). The lower half is never the larger. */
typedef struct {
    int first, end, depth;
} Team;

static inline int team_size(Team team) { return team.end - team.first; }
static inline int team_middle(Team team) { return team.first + team_size(team) / 2; }

static inline Team team_half(Team team, bool upper)
{
    const int middle = team_middle(team);
    return (Team){upper ? middle : team.first, upper ? team.end : middle, team.depth + 1};
}

Team team_of_all(void);

/* The half that this rank is in. */
Team team_own_half(Team team);

/* The rest is collective within a team that this rank is in, and that has two or more. A team's first sum
 * must follow one of the team above it. */
void team_sum(Team team, double *values, size_t count);

typedef struct {
    void *data; /* the owner frees it */
    size_t count, capacity;
} Cargo;

/* Sends these elements to some rank in the other half, and adds those that come from there to the cargo. */
void team_swap(Team team, Cargo *cargo, size_t size, const void *leaving, size_t count);

/* Moves each element to some rank in the half that it belongs to. */
static inline void team_sort(Team team, Cargo *cargo, size_t size,
                             bool (*is_upper)(const void *element, const void *context), const void *context)
{
    const bool upper = comm_rank() >= team_middle(team);
    char *elements = cargo->data, *leaving = memory_allocate(cargo->count, size);
    size_t staying = cargo->count, gone = 0;
    for (size_t e = staying; e-- > 0;)
        if (is_upper(elements + e * size, context) != upper) {
            memcpy(leaving + gone++ * size, elements + e * size, size);
            memmove(elements + e * size, elements + --staying * size, size);
        }
    cargo->count = staying;
    team_swap(team, cargo, size, leaving, gone);
    free(leaving);
}
