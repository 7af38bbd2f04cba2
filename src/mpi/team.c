#include "mpi/team.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "mpi/comm.h"

enum { TEAM_TAG = 1 };

/* Those of this rank's teams that have been needed so far. They last as long as the job. */
static MPI_Comm communicators[TEAM_DEPTHS];
static int known_depth = -1;

Team team_of_all(void) { return (Team){0, comm_size(), 0}; }

Team team_own_half(Team team) { return team_half(team, comm_rank() >= team_middle(team)); }

void team_sum(Team team, double *values, size_t count)
{
    if (known_depth < 0)
        communicators[++known_depth] = MPI_COMM_WORLD;
    if (known_depth == team.depth) /* now, while the half that may be a lone rank still takes part */
        MPI_Comm_split(communicators[team.depth], team_own_half(team).first, 0,
                       &communicators[++known_depth]);
    comm_count_collective(count * sizeof *values);
    MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_DOUBLE, MPI_SUM, communicators[team.depth]);
}

/* Ranks pair off across the middle. The odd one out sends to the first of the lower half, and
 * gets nothing. */
typedef struct {
    int target, sources[2], source_count;
} Partners;

static Partners partners_in(Team team)
{
    const int rank = comm_rank(), lower = team_size(team) / 2, place = rank - team.first;
    if (place >= 2 * lower)
        return (Partners){.target = team.first};
    const int partner = place < lower ? rank + lower : rank - lower;
    return (Partners){partner, {partner, team.end - 1}, 1 + (place == 0 && team_size(team) % 2)};
}

/* Cargoes are samples and counts, far below the 2 GiB that MPI can count. */
static void swap(Team team, Cargo *cargo, const void *leaving, int bytes)
{
    const Partners partners = partners_in(team);
    MPI_Request sends[2];
    MPI_Isend(&bytes, 1, MPI_INT, partners.target, TEAM_TAG, MPI_COMM_WORLD, &sends[0]);
    MPI_Isend(leaving, bytes, MPI_BYTE, partners.target, TEAM_TAG, MPI_COMM_WORLD, &sends[1]);
    comm_traffic()->messages += 2;
    comm_traffic()->bytes += bytes;
    for (int s = 0; s < partners.source_count; s++) {
        int arriving;
        MPI_Recv(&arriving, 1, MPI_INT, partners.sources[s], TEAM_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        const size_t before = cargo->count;
        cargo->count += (size_t)arriving / cargo->size;
        if ((size_t)arriving > (size_t)bytes * (s == 0))
            cargo->data = memory_resize(cargo->data, before, cargo->count, cargo->size);
        MPI_Recv((char *)cargo->data + before * cargo->size, arriving, MPI_BYTE, partners.sources[s],
                 TEAM_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
}

void team_sort(Team team, Cargo *cargo, bool (*is_upper)(const void *element, const void *context),
               const void *context)
{
    const bool upper = comm_rank() >= team_middle(team);
    const size_t size = cargo->size, count = cargo->count;
    char *elements = cargo->data, *leaving = memory_allocate(count, size);
    for (size_t e = count; e-- > 0;) {
        if (is_upper(elements + e * size, context) == upper)
            continue;
        memcpy(leaving + (count - cargo->count--) * size, elements + e * size, size);
        memmove(elements + e * size, elements + cargo->count * size, size);
    }
    swap(team, cargo, leaving, (int)((count - cargo->count) * size));
    free(leaving);
}
