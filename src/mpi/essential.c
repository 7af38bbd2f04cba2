/* Every rank hears the top of every other's trees, and describes its sinks only to those whose tops are too
 * coarse for them: its neighbours. They answer with what those sinks need. */
#include "mpi/essential.h"

#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "mpi/comm.h"
#include "mpi/transfer.h"

/* A top is made deep enough for all but about this many ranks, or so many of those polled. */
enum { USUAL_NEIGHBOURS = 16, FEWEST_EXCUSED = 6 };

struct Exchange {
    const Kernels *kernels;
    size_t ranks, self;
    Gathered tops; /* counted in doubles, which keeps each aligned */

    /* By rank. */
    Parcel *questions_out, *questions_in, *answers_out, *answers_in;
    Transfer *transfer;
};

static Package package_in(Parcel parcel) { return (Package){parcel.data, parcel.bytes}; }
static Parcel parcel_of(Package package) { return (Parcel){package.data, package.bytes}; }

static Package top_of(const Exchange *exchange, size_t rank)
{
    return (Package){.data = (double *)exchange->tops.data + exchange->tops.start[rank]};
}

/* One box each from ranks that are spread evenly over the job. Returns how many of those have sinks. */
static size_t take_poll(const Exchange *exchange, const Sinks *sinks, const Method *method, DemandBox *poll,
                        size_t size)
{
    union {
        DemandBox boxes[PACKAGE_POLL];
        uint64_t words[PACKAGE_POLL * sizeof(DemandBox) / sizeof(uint64_t)];
    } all = {.words = {0}};
    for (size_t b = 0; b < size && sinks->count; b++) {
        const Span ranks = span_share(exchange->ranks, b, size);
        if (exchange->self == (ranks.first + ranks.end) / 2)
            all.boxes[b] = demand_sample(sinks, method);
    }
    comm_sum_counts(all.words, size * sizeof *poll / sizeof *all.words);
    size_t count = 0;
    for (size_t b = 0; b < size; b++)
        if (all.boxes[b].usual > 0)
            poll[count++] = all.boxes[b];
    return count;
}

/* A domain in the outskirts is so wide that most ranks would ask it for more. It rather tells them all. */
static Gathered gather_tops(const Exchange *exchange, const Forest *own, const Sinks *sinks,
                            const Method *method)
{
    DemandBox poll[PACKAGE_POLL];
    const size_t size = exchange->ranks < PACKAGE_POLL ? exchange->ranks : PACKAGE_POLL;
    const size_t count =
        exchange->ranks > USUAL_NEIGHBOURS ? take_poll(exchange, sinks, method, poll, size) : 0;
    const double excused = fmax((double)size * USUAL_NEIGHBOURS / (double)exchange->ranks, FEWEST_EXCUSED);
    const Package top = package_top(own, poll, count, (size_t)excused, exchange->kernels, method);
    const Gathered tops = comm_gather(top.data, top.bytes / sizeof(double), sizeof(double));
    free(top.data);
    return tops;
}

static Demand describe_sinks(const Exchange *exchange, const Sinks *sinks, const Method *method)
{
    const size_t most = exchange->tops.start[exchange->ranks] * sizeof(double) / sizeof(Node);
    const Node **foreign = memory_allocate(most, sizeof(const Node *));
    size_t count = 0;
    for (size_t rank = 0; rank < exchange->ranks; rank++)
        if (rank != exchange->self)
            count += package_pruned(top_of(exchange, rank), foreign + count);
    const Demand demand = demand_describe(sinks, method, foreign, count);
    free(foreign);
    return demand;
}

static void swap_questions(const Exchange *exchange, const Demand *demand, const Method *method)
{
    const size_t ranks = exchange->ranks;
    uint64_t *bytes_out = memory_zeroed(2 * ranks, sizeof *bytes_out), *bytes_in = bytes_out + ranks;
#pragma omp parallel for schedule(dynamic, 16) if (ranks > THREADS_WORTHWHILE / 16)
    for (size_t rank = 0; rank < ranks; rank++) {
        if (rank != exchange->self)
            exchange->questions_out[rank] =
                parcel_of(package_ask(top_of(exchange, rank), demand, exchange->kernels, method));
        bytes_out[rank] = exchange->questions_out[rank].bytes;
    }
    transfer_counts(bytes_out, bytes_in);
    for (size_t rank = 0; rank < ranks; rank++)
        if (bytes_in[rank])
            exchange->questions_in[rank] = (Parcel){memory_allocate(bytes_in[rank], 1), bytes_in[rank]};
    transfer_finish(transfer_start(exchange->questions_out, exchange->questions_in));
    free(bytes_out);
}

static void pack_answers(const Exchange *exchange, const Forest *own, const Method *method)
{
#pragma omp parallel for schedule(dynamic) if (exchange->ranks > 2)
    for (size_t rank = 0; rank < exchange->ranks; rank++) {
        const Package question = package_in(exchange->questions_in[rank]);
        if (question.data)
            exchange->answers_out[rank] = parcel_of(package_answer(own, question, exchange->kernels, method));
        free(question.data);
    }
}

/* The size of each answer goes back the way that its question came. */
static void make_room_for_answers(const Exchange *exchange)
{
    const size_t ranks = exchange->ranks;
    Parcel *sizes_out = memory_allocate(2 * ranks, sizeof *sizes_out), *sizes_in = sizes_out + ranks;
    for (size_t rank = 0; rank < ranks; rank++) {
        Parcel *out = &exchange->answers_out[rank], *in = &exchange->answers_in[rank];
        sizes_out[rank] = (Parcel){&out->bytes, out->bytes ? sizeof out->bytes : 0};
        sizes_in[rank] = (Parcel){&in->bytes, exchange->questions_out[rank].bytes ? sizeof in->bytes : 0};
    }
    transfer_finish(transfer_start(sizes_out, sizes_in));
    free(sizes_out);
    for (Parcel *answer = exchange->answers_in; answer < exchange->answers_in + ranks; answer++)
        if (answer->bytes)
            answer->data = memory_allocate(answer->bytes, 1);
}

Exchange *exchange_start(const Forest *own, const Sinks *sinks, const Kernels *kernels, const Method *method)
{
    const size_t ranks = (size_t)comm_size();
    Exchange *exchange = memory_allocate(1, sizeof *exchange);
    Parcel *parcels = memory_zeroed(4 * ranks, sizeof *parcels);
    *exchange = (Exchange){.kernels = kernels,
                           .ranks = ranks,
                           .self = (size_t)comm_rank(),
                           .questions_out = parcels,
                           .questions_in = parcels + ranks,
                           .answers_out = parcels + 2 * ranks,
                           .answers_in = parcels + 3 * ranks};
    exchange->tops = gather_tops(exchange, own, sinks, method);
    Demand demand = describe_sinks(exchange, sinks, method);
    swap_questions(exchange, &demand, method);
    demand_free(&demand);
    pack_answers(exchange, own, method);
    make_room_for_answers(exchange);
    exchange->transfer = transfer_start(exchange->answers_out, exchange->answers_in);
    return exchange;
}

void exchange_poll(void *exchange) { transfer_poll(((Exchange *)exchange)->transfer); }

Forest exchange_finish(Exchange *exchange, const Method *method)
{
    const size_t ranks = exchange->ranks;
    transfer_finish(exchange->transfer);
    Dealings *dealings = memory_zeroed(ranks, sizeof *dealings);
    for (size_t rank = 0; rank < ranks; rank++) {
        free(exchange->answers_out[rank].data);
        if (rank != exchange->self)
            dealings[rank] = (Dealings){top_of(exchange, rank), package_in(exchange->questions_out[rank]),
                                        package_in(exchange->answers_in[rank])};
    }
    const Forest forest = join_packages(dealings, ranks, exchange->kernels, method);
    for (size_t rank = 0; rank < ranks; rank++) {
        free(dealings[rank].question.data);
        free(dealings[rank].answer.data);
    }
    free(dealings);
    free(exchange->questions_out);
    gathered_free(&exchange->tops);
    free(exchange);
    return forest;
}
