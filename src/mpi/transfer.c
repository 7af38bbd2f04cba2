#include "mpi/transfer.h"

#include <math.h>
#include <mpi.h>
#include <stdlib.h>

#include "core/memory.h"
#include "mpi/comm.h"

static size_t chunk_bytes = 1 << 30;

void transfer_limit_chunks(size_t bytes) { chunk_bytes = bytes; }

size_t transfer_chunk(size_t bytes) { return bytes < chunk_bytes ? bytes : chunk_bytes; }

struct Transfer {
    MPI_Request *requests;
    size_t count, capacity;
};

void transfer_counts(const uint64_t *outgoing, uint64_t *incoming)
{
    comm_traffic()->collectives++;
    comm_traffic()->collective_bytes += (double)comm_size() * sizeof *incoming;
    MPI_Alltoall(outgoing, 1, MPI_UINT64_T, incoming, 1, MPI_UINT64_T, MPI_COMM_WORLD);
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
    MPI_Waitall((int)transfer->count, transfer->requests, MPI_STATUSES_IGNORE);
    free(transfer->requests);
    free(transfer);
}
