#include "mpi/migrate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "mpi/comm.h"
#include "mpi/transfer.h"

/* For bodies in transit, in bytes. */
#define BUFFER_BYTES_PER_BODY 8
#define LEAST_BUFFER 3e6

/* The bodies that stay fill the places of those that leave, from the end, and arrivals follow them. */
typedef struct {
    size_t ranks, leaving_count, arriving_count, staying_count, hole_count, sender_count;
    uint64_t *sent, *received; /* by rank */
    uint64_t *senders;
    uint32_t *leaving; /* in order of destination */
    uint32_t *holes, *fillers;
} Plan;

static Plan make_plan(size_t count, const int32_t *destination)
{
    const int self = comm_rank();
    Plan plan = {.ranks = (size_t)comm_size()};
    plan.sent = memory_zeroed(4 * plan.ranks, sizeof(uint64_t));
    plan.received = plan.sent + plan.ranks;
    plan.senders = plan.received + plan.ranks;
    uint64_t *next = plan.senders + plan.ranks;
    for (size_t i = 0; i < count; i++)
        if (destination[i] != self)
            plan.sent[destination[i]]++;
    transfer_counts(plan.sent, plan.received);
    for (size_t rank = 0; rank < plan.ranks; rank++) {
        next[rank] = plan.leaving_count;
        plan.leaving_count += plan.sent[rank];
        plan.arriving_count += plan.received[rank];
        if (plan.received[rank])
            plan.senders[plan.sender_count++] = rank;
    }
    plan.staying_count = count - plan.leaving_count;
    plan.leaving = memory_allocate(3 * plan.leaving_count, sizeof(uint32_t));
    plan.holes = plan.leaving + plan.leaving_count;
    plan.fillers = plan.holes + plan.leaving_count;
    for (size_t i = 0, filler_count = 0; i < count; i++) {
        if (destination[i] != self) {
            plan.leaving[next[destination[i]]++] = (uint32_t)i;
            if (i < plan.staying_count)
                plan.holes[plan.hole_count++] = (uint32_t)i;
        } else if (i >= plan.staying_count) {
            plan.fillers[filler_count++] = (uint32_t)i;
        }
    }
    return plan;
}

static inline void fill_holes_of(const Plan *plan, char *data, size_t size)
{
    const uint32_t *holes = plan->holes, *fillers = plan->fillers;
    for (size_t h = 0, count = plan->hole_count; h < count; h++)
        memcpy(data + holes[h] * size, data + fillers[h] * size, size);
}

static void fill_holes(const Plan *plan, const Column *column)
{
    if (column->size == sizeof(double)) /* a constant size turns each copy into one move */
        fill_holes_of(plan, column_data(column), sizeof(double));
    else
        fill_holes_of(plan, column_data(column), column->size);
}

/* A parcel holds the values of one column after another. */
static void move_columns(const Plan *plan, const Column *first, const Column *end, size_t row_bytes)
{
    char *packed = memory_allocate(plan->leaving_count + plan->arriving_count, row_bytes), *next = packed;
    Parcel *outgoing = memory_allocate(2 * plan->ranks, sizeof *outgoing), *incoming = outgoing + plan->ranks;
    for (size_t rank = 0, done = 0; rank < plan->ranks; done += plan->sent[rank++]) {
        outgoing[rank] = (Parcel){next, plan->sent[rank] * row_bytes};
        for (const Column *column = first; column < end && plan->sent[rank]; column++) {
            column_gather(column, plan->leaving + done, plan->sent[rank], next);
            next += plan->sent[rank] * column->size;
        }
    }
    for (size_t rank = 0; rank < plan->ranks; next += incoming[rank++].bytes)
        incoming[rank] = (Parcel){next, plan->received[rank] * row_bytes};
    Transfer *transfer = transfer_start(outgoing, incoming);
    for (const Column *column = first; column < end; column++)
        fill_holes(plan, column);
    transfer_finish(transfer);
    for (size_t before = 0; first < end; before += first++->size) {
        char *data = column_data(first);
        const size_t size = first->size;
        for (size_t s = 0, place = plan->staying_count; s < plan->sender_count; s++) {
            const size_t rank = plan->senders[s], count = plan->received[rank];
            memcpy(data + place * size, (char *)incoming[rank].data + count * before, count * size);
            place += count;
        }
    }
    free(outgoing);
    free(packed);
}

/* As many columns go together as every rank has room for: usually all, and one when most bodies move. */
static void move_bodies(const Plan *plan, const Bodies *bodies, double widest_row)
{
    const Column *last = bodies->columns + bodies->column_count;
    for (const Column *first = bodies->columns, *end = first; first < last; first = end) {
        size_t row_bytes = end++->size;
        while (end < last && (double)(row_bytes + end->size) <= widest_row)
            row_bytes += end++->size;
        move_columns(plan, first, end, row_bytes);
    }
}

bool migrate(Bodies *bodies, const int32_t *destination, Error *error)
{
    const Plan plan = make_plan(bodies->count, destination);
    const size_t count = plan.staying_count + plan.arriving_count;
    const double room = fmax(LEAST_BUFFER, BUFFER_BYTES_PER_BODY * (double)bodies->count);
    double widest_row = room / (double)(plan.leaving_count + plan.arriving_count + 1);
    if (count > RANK_BODY_LIMIT) {
        error_failure(error, "rank %d would hold %zu bodies, above the limit of %d; use more ranks",
                      comm_rank(), count, RANK_BODY_LIMIT);
        widest_row = 0;
    }
    comm_min(&widest_row, 1);
    const bool fits = widest_row > 0 || comm_agree(error);
    if (fits) {
        bodies_resize(bodies, count > bodies->count ? count : bodies->count);
        move_bodies(&plan, bodies, widest_row);
        bodies_resize(bodies, count);
    }
    free(plan.sent);
    free(plan.leaving);
    return fits;
}
