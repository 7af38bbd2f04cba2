#include "mpi/team.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "mpi/comm.h"
#include "mpi/transfer.h"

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

void team_swap(Team team, Cargo *cargo, size_t size, const void *leaving, size_t count)
{
    const Partners partners = partners_in(team);
    Transfer *sending = transfer_create();
    transfer_send(sending, (Parcel){(void *)leaving, count * size}, partners.target);
    for (int s = 0; s < partners.source_count; s++) {
        const Parcel letter = transfer_receive(NULL, partners.sources[s]);
        if (!letter.data)
            continue;
        const size_t before = cargo->count;
        cargo->count += letter.bytes / size;
        cargo->data = memory_reserve(cargo->data, &cargo->capacity, cargo->count, size);
        memcpy((char *)cargo->data + before * size, letter.data, letter.bytes);
        free(letter.data);
    }
    transfer_finish(sending);
}
