#include "mpi/transfer.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "mpi/comm.h"
#include "mpi/team.h"

static size_t chunk_bytes = 1 << 30;

void transfer_limit_chunks(size_t bytes) { chunk_bytes = bytes; }

size_t transfer_chunk(size_t bytes) { return bytes < chunk_bytes ? bytes : chunk_bytes; }

struct Transfer {
    MPI_Request *requests;
    void **adopted;
    size_t count, capacity, adopted_count, adopted_capacity;
};

/* A short letter is one message. A longer one follows its size. */
enum { DATA_TAG = 0, SIZE_TAG = 3, SHORT_LETTER = 1 << 15 };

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
    Cargo notices = {memory_allocate((size_t)ranks, sizeof(Notice)), 0, (size_t)ranks};
    for (int rank = 0; rank < ranks; rank++) {
        incoming[rank] = 0;
        if (outgoing[rank])
            ((Notice *)notices.data)[notices.count++] = (Notice){self, rank, outgoing[rank]};
    }
    for (Team team = team_of_all(); team_size(team) > 1; team = team_own_half(team))
        team_sort(team, &notices, sizeof(Notice), is_for_upper, &(int){team_middle(team)});
    for (const Notice *notice = notices.data; notice < (Notice *)notices.data + notices.count; notice++)
        incoming[notice->from] = notice->count;
    free(notices.data);
}

static void post_message(Transfer *transfer, Parcel parcel, int rank, int tag, bool receive)
{
    transfer->requests =
        memory_reserve(transfer->requests, &transfer->capacity, transfer->count + 1, sizeof(MPI_Request));
    MPI_Request *request = &transfer->requests[transfer->count++];
    if (receive) {
        MPI_Irecv(parcel.data, (int)parcel.bytes, MPI_BYTE, rank, tag, MPI_COMM_WORLD, request);
    } else {
        MPI_Isend(parcel.data, (int)parcel.bytes, MPI_BYTE, rank, tag, MPI_COMM_WORLD, request);
        comm_traffic()->messages++;
        comm_traffic()->bytes += (double)parcel.bytes;
    }
}

static void post(Transfer *transfer, Parcel parcel, int rank, bool receive)
{
    for (size_t done = 0; done < parcel.bytes; done += chunk_bytes)
        post_message(transfer, (Parcel){(char *)parcel.data + done, transfer_chunk(parcel.bytes - done)},
                     rank, DATA_TAG, receive);
}

Transfer *transfer_create(void) { return memory_zeroed(1, sizeof(Transfer)); }

Transfer *transfer_start(const Parcel *outgoing, const Parcel *incoming)
{
    Transfer *transfer = transfer_create();
    const int ranks = comm_size();
    for (int rank = 0; rank < ranks; rank++)
        post(transfer, incoming[rank], rank, true);
    double neighbours = 0;
    for (int rank = 0; rank < ranks; rank++) {
        post(transfer, outgoing[rank], rank, false);
        neighbours += outgoing[rank].bytes > 0;
    }
    comm_count_neighbours(neighbours);
    return transfer;
}

void transfer_adopt(Transfer *transfer, void *block)
{
    if (!block)
        return;
    transfer->adopted = memory_reserve(transfer->adopted, &transfer->adopted_capacity,
                                       transfer->adopted_count + 1, sizeof block);
    transfer->adopted[transfer->adopted_count++] = block;
}

void transfer_send(Transfer *transfer, Parcel letter, int rank)
{
    if (letter.bytes <= transfer_chunk(SHORT_LETTER)) {
        post_message(transfer, letter, rank, DATA_TAG, false);
        return;
    }
    size_t *size = memory_allocate(1, sizeof *size);
    *size = letter.bytes;
    transfer_adopt(transfer, size);
    post_message(transfer, (Parcel){size, sizeof *size}, rank, SIZE_TAG, false);
    post(transfer, letter, rank, false);
}

Parcel transfer_receive(Transfer *transfer, int rank)
{
    size_t first[SHORT_LETTER / sizeof(size_t)];
    MPI_Status status;
    int bytes;
    MPI_Recv(first, sizeof first, MPI_BYTE, rank, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    if (bytes == 0)
        return (Parcel){0};
    if (status.MPI_TAG == DATA_TAG)
        return (Parcel){memcpy(memory_allocate((size_t)bytes, 1), first, (size_t)bytes), (size_t)bytes};
    const Parcel letter = {memory_allocate(*first, 1), *first};
    Transfer *carrier = transfer ? transfer : transfer_create();
    post(carrier, letter, rank, true);
    if (!transfer)
        transfer_finish(carrier);
    return letter;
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
    for (size_t a = 0; a < transfer->adopted_count; a++)
        free(transfer->adopted[a]);
    free(transfer->adopted);
    free(transfer->requests);
    free(transfer);
}
