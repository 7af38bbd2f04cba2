#include "mpi/transfer.h"

#include <math.h>
#include <mpi.h>
#include <stdlib.h>

#include "core/memory.h"
#include "mpi/comm.h"
#include "mpi/team.h"

static size_t chunk_bytes = 1 << 30;

void transfer_limit_chunks(size_t bytes) { chunk_bytes = bytes; }

size_t transfer_chunk(size_t bytes) { return bytes < chunk_bytes ? bytes : chunk_bytes; }

struct Transfer {
    MPI_Request *requests;
    size_t count, capacity;
};

typedef struct {
    int from, to;
    uint64_t count;
} Notice;

static bool is_for_upper(const void *notice, const void *middle)
{
    return ((const Notice *)notice)->to >= *(const int *)middle;
}

/* Few ranks have anything for each other, so only their notices travel, from team to smaller team. */
void transfer_counts(const uint64_t *outgoing, uint64_t *incoming)
{
    const int ranks = comm_size(), self = comm_rank();
    Cargo notices = {memory_allocate((size_t)ranks, sizeof(Notice)), 0, sizeof(Notice)};
    for (int rank = 0; rank < ranks; rank++) {
        incoming[rank] = 0;
        if (outgoing[rank])
            ((Notice *)notices.data)[notices.count++] = (Notice){self, rank, outgoing[rank]};
    }
    for (Team team = team_of_all(); team_size(team) > 1; team = team_own_half(team))
        team_sort(team, &notices, is_for_upper, &(int){team_middle(team)});
    for (const Notice *notice = notices.data; notice < (Notice *)notices.data + notices.count; notice++)
        incoming[notice->from] = notice->count;
    free(notices.data);
}

static void post(Transfer *transfer, Parcel parcel, int rank, bool receive)
{
    for (size_t done = 0; done < parcel.bytes; done += chunk_bytes) {
        transfer->requests =
            memory_reserve(transfer->requests, &transfer->capacity, transfer->count + 1, sizeof(MPI_Request));
        MPI_Request *request = &transfer->requests[transfer->count++];
        const int bytes = (int)transfer_chunk(parcel.bytes - done);
        if (receive)
            MPI_Irecv((char *)parcel.data + done, bytes, MPI_BYTE, rank, 0, MPI_COMM_WORLD, request);
        else
            MPI_Isend((char *)parcel.data + done, bytes, MPI_BYTE, rank, 0, MPI_COMM_WORLD, request);
    }
}

Transfer *transfer_start(const Parcel *outgoing, const Parcel *incoming)
{
    Transfer *transfer = memory_zeroed(1, sizeof *transfer);
    const int ranks = comm_size();
    for (int rank = 0; rank < ranks; rank++)
        post(transfer, incoming[rank], rank, true);
    const size_t receives = transfer->count;
    Traffic *traffic = comm_traffic();
    double neighbours = 0;
    for (int rank = 0; rank < ranks; rank++) {
        post(transfer, outgoing[rank], rank, false);
        traffic->bytes += (double)outgoing[rank].bytes;
        neighbours += outgoing[rank].bytes > 0;
    }
    traffic->messages += (double)(transfer->count - receives);
    traffic->neighbours = fmax(traffic->neighbours, neighbours);
    return transfer;
}

void transfer_poll(Transfer *transfer)
{
    int done;
    MPI_Testall((int)transfer->count, transfer->requests, &done, MPI_STATUSES_IGNORE);
}

void transfer_finish(Transfer *transfer)
{
    for (size_t r = 0; r < transfer->count; r++) /* SimGrid's MPI_Waitall takes quadratic time */
        MPI_Wait(&transfer->requests[r], MPI_STATUS_IGNORE);
    free(transfer->requests);
    free(transfer);
}
