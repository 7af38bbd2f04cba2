#include "mpi/essential.h"

#include <stdlib.h>

#include "core/memory.h"
#include "mpi/comm.h"
#include "mpi/transfer.h"

struct Exchange {
    Gathered tops; /* counted in doubles, which keeps each aligned */
    Parcel *outgoing, *incoming;
    Transfer *transfer;
};

static Gathered gather_demands(const Sinks *sinks, const Method *method)
{
    size_t count;
    DemandBox *own = demand_describe(sinks, method, &count);
    const Gathered all = comm_gather(own, count, sizeof *own);
    free(own);
    return all;
}

Exchange *exchange_start(const Forest *own, const Sinks *sinks, const Kernels *kernels, const Method *method)
{
    const size_t ranks = (size_t)comm_size(), self = (size_t)comm_rank();
    Exchange *exchange = memory_allocate(1, sizeof *exchange);
    exchange->outgoing = memory_zeroed(2 * ranks, sizeof(Parcel));
    exchange->incoming = exchange->outgoing + ranks;
    const Package top = package_pack(own, &(Demand){0}, kernels, method);
    Gathered boxes = gather_demands(sinks, method);
    exchange->tops = comm_gather(top.data, top.bytes / sizeof(double), sizeof(double));

    uint64_t *bytes_out = memory_zeroed(2 * ranks, sizeof *bytes_out), *bytes_in = bytes_out + ranks;
#pragma omp parallel for schedule(dynamic) if (ranks > 2)
    for (size_t rank = 0; rank < ranks; rank++) {
        if (rank == self)
            continue;
        Demand demand = demand_from((DemandBox *)boxes.data + boxes.start[rank],
                                    boxes.start[rank + 1] - boxes.start[rank]);
        const Package package = package_pack(own, &demand, kernels, method);
        demand_free(&demand);
        if (package.bytes > top.bytes)
            exchange->outgoing[rank] = (Parcel){package.data, package.bytes};
        else
            free(package.data);
        bytes_out[rank] = exchange->outgoing[rank].bytes;
    }
    transfer_counts(bytes_out, bytes_in);
    for (size_t rank = 0; rank < ranks; rank++)
        if (bytes_in[rank])
            exchange->incoming[rank] = (Parcel){memory_allocate(bytes_in[rank], 1), bytes_in[rank]};
    exchange->transfer = transfer_start(exchange->outgoing, exchange->incoming);
    free(bytes_out);
    free(top.data);
    gathered_free(&boxes);
    return exchange;
}

void exchange_poll(void *exchange) { transfer_poll(((Exchange *)exchange)->transfer); }

Forest exchange_finish(Exchange *exchange, const Method *method)
{
    const size_t ranks = (size_t)comm_size(), self = (size_t)comm_rank();
    transfer_finish(exchange->transfer);
    Package *packages = memory_allocate(ranks, sizeof *packages);
    size_t count = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        free(exchange->outgoing[rank].data);
        void *sent = exchange->incoming[rank].data;
        if (rank != self)
            packages[count++] =
                (Package){.data = sent ? sent : (double *)exchange->tops.data + exchange->tops.start[rank]};
    }
    const Forest forest = package_join(packages, count, method);
    for (size_t rank = 0; rank < ranks; rank++)
        free(exchange->incoming[rank].data);
    free(packages);
    free(exchange->outgoing);
    gathered_free(&exchange->tops);
    free(exchange);
    return forest;
}
