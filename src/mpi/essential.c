/* Every rank hears the top of every other's trees, and describes its sinks only to those whose tops are too
 * coarse for them: its neighbours. They answer with what those sinks need. */
#include "mpi/essential.h"

#include <stdlib.h>

#include "core/memory.h"
#include "mpi/comm.h"
#include "mpi/transfer.h"

struct Exchange {
    const Kernels *kernels;
    size_t ranks, self;
    Gathered tops; /* counted in doubles, which keeps each aligned */
    Parcel *outgoing, *incoming;
    Transfer *transfer;
};

static Package top_of(const Exchange *exchange, size_t rank)
{
    return (Package){.data = (double *)exchange->tops.data + exchange->tops.start[rank]};
}

/* Leaves a parcel of boxes in `questions` for each rank that asks, and marks in `asked` those that we ask. */
static void swap_questions(const Exchange *exchange, const Sinks *sinks, const Method *method, Parcel *asked,
                           Parcel *questions)
{
    const size_t ranks = exchange->ranks;
    size_t count;
    DemandBox *boxes = demand_describe(sinks, method, &count);
    Demand demand = demand_from(boxes, count);
    uint64_t *bytes_out = memory_zeroed(2 * ranks, sizeof *bytes_out), *bytes_in = bytes_out + ranks;
#pragma omp parallel for if (ranks > THREADS_WORTHWHILE / 16)
    for (size_t rank = 0; rank < ranks; rank++) {
        if (rank != exchange->self &&
            !package_suffices(top_of(exchange, rank), &demand, exchange->kernels, method))
            bytes_out[rank] = count * sizeof *boxes;
        asked[rank] = (Parcel){boxes, bytes_out[rank]};
    }
    transfer_counts(bytes_out, bytes_in);
    for (size_t rank = 0; rank < ranks; rank++)
        questions[rank] =
            (Parcel){bytes_in[rank] ? memory_allocate(bytes_in[rank], 1) : NULL, bytes_in[rank]};
    transfer_finish(transfer_start(asked, questions));
    free(bytes_out);
    demand_free(&demand);
    free(boxes);
}

static void pack_answers(const Exchange *exchange, const Forest *own, const Method *method,
                         const Parcel *questions)
{
#pragma omp parallel for schedule(dynamic) if (exchange->ranks > 2)
    for (size_t rank = 0; rank < exchange->ranks; rank++) {
        if (!questions[rank].bytes)
            continue;
        Demand demand = demand_from(questions[rank].data, questions[rank].bytes / sizeof(DemandBox));
        const Package package = package_pack(own, &demand, exchange->kernels, method);
        exchange->outgoing[rank] = (Parcel){package.data, package.bytes};
        demand_free(&demand);
        free(questions[rank].data);
    }
}

/* The size of each answer goes back the way that its question came. */
static void make_room_for_answers(const Exchange *exchange, Parcel *asked, Parcel *questions)
{
    for (size_t rank = 0; rank < exchange->ranks; rank++) {
        asked[rank] = (Parcel){&exchange->incoming[rank].bytes, asked[rank].bytes ? sizeof(size_t) : 0};
        questions[rank] =
            (Parcel){&exchange->outgoing[rank].bytes, questions[rank].bytes ? sizeof(size_t) : 0};
    }
    transfer_finish(transfer_start(questions, asked));
    for (Parcel *answer = exchange->incoming; answer < exchange->incoming + exchange->ranks; answer++)
        if (answer->bytes)
            answer->data = memory_allocate(answer->bytes, 1);
}

Exchange *exchange_start(const Forest *own, const Sinks *sinks, const Kernels *kernels, const Method *method)
{
    const size_t ranks = (size_t)comm_size();
    Exchange *exchange = memory_allocate(1, sizeof *exchange);
    Parcel *parcels = memory_zeroed(4 * ranks, sizeof *parcels), *asked = parcels + 2 * ranks,
           *questions = asked + ranks;
    const Package top = package_pack(own, &(Demand){0}, kernels, method);
    *exchange = (Exchange){kernels,
                           ranks,
                           (size_t)comm_rank(),
                           comm_gather(top.data, top.bytes / sizeof(double), sizeof(double)),
                           parcels,
                           parcels + ranks,
                           NULL};
    free(top.data);
    swap_questions(exchange, sinks, method, asked, questions);
    pack_answers(exchange, own, method, questions);
    make_room_for_answers(exchange, asked, questions);
    exchange->transfer = transfer_start(exchange->outgoing, exchange->incoming);
    return exchange;
}

void exchange_poll(void *exchange) { transfer_poll(((Exchange *)exchange)->transfer); }

Forest exchange_finish(Exchange *exchange, const Method *method)
{
    const size_t ranks = exchange->ranks;
    transfer_finish(exchange->transfer);
    Package *packages = memory_zeroed(ranks, sizeof *packages);
    for (size_t rank = 0; rank < ranks; rank++) {
        free(exchange->outgoing[rank].data);
        void *answer = exchange->incoming[rank].data;
        if (rank != exchange->self)
            packages[rank] = answer ? (Package){.data = answer} : top_of(exchange, rank);
    }
    const Forest forest = package_join(packages, ranks, exchange->kernels, method);
    for (size_t rank = 0; rank < ranks; rank++)
        free(exchange->incoming[rank].data);
    free(packages);
    free(exchange->outgoing);
    gathered_free(&exchange->tops);
    free(exchange);
    return forest;
}
