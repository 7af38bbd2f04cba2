#include "mpi/migrate.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "mpi/comm.h"
#include "mpi/transfer.h"

/* The bodies that stay fill the places of those that leave, from the end, and arrivals follow them. */
typedef struct {
    size_t ranks, leaving_count, staying_count, hole_count;
    uint64_t *sent, *received; /* by rank */
    uint32_t *leaving;         /* in order of destination */
    uint32_t *holes, *fillers;
} Plan;

static Plan make_plan(size_t count, const int32_t *destination)
{
    const int self = comm_rank();
    Plan plan = {.ranks = (size_t)comm_size()};
    plan.sent = memory_zeroed(3 * plan.ranks, sizeof(uint64_t));
    plan.received = plan.sent + plan.ranks;
    uint64_t *next = plan.received + plan.ranks;
    for (size_t i = 0; i < count; i++)
        if (destination[i] != self)
            plan.sent[destination[i]]++;
    transfer_counts(plan.sent, plan.received);
    for (size_t rank = 0; rank < plan.ranks; rank++) {
        next[rank] = plan.leaving_count;
        plan.leaving_count += plan.sent[rank];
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

static void move_column(const Plan *plan, const Column *column)
{
    char *data = column_data(column), *packed = memory_allocate(plan->leaving_count, column->size);
    column_gather(column, plan->leaving, plan->leaving_count, packed);
    for (size_t h = 0; h < plan->hole_count; h++)
        memcpy(data + plan->holes[h] * column->size, data + plan->fillers[h] * column->size, column->size);
    Parcel *outgoing = memory_allocate(2 * plan->ranks, sizeof *outgoing), *incoming = outgoing + plan->ranks;
    char *from = packed, *to = data + plan->staying_count * column->size;
    for (size_t rank = 0; rank < plan->ranks; rank++) {
        outgoing[rank] = (Parcel){from, plan->sent[rank] * column->size};
        incoming[rank] = (Parcel){to, plan->received[rank] * column->size};
        from += outgoing[rank].bytes;
        to += incoming[rank].bytes;
    }
    transfer_finish(transfer_start(outgoing, incoming));
    free(outgoing);
    free(packed);
}

bool migrate(Bodies *bodies, const int32_t *destination, Error *error)
{
    const Plan plan = make_plan(bodies->count, destination);
    size_t count = plan.staying_count;
    for (size_t rank = 0; rank < plan.ranks; rank++)
        count += plan.received[rank];
    if (count > RANK_BODY_LIMIT)
        error_failure(error, "rank %d would hold %zu bodies, above the limit of %d; use more ranks",
                      comm_rank(), count, RANK_BODY_LIMIT);
    const bool fits = comm_agree(error);
    if (fits) {
        bodies_resize(bodies, count > bodies->count ? count : bodies->count);
        for (size_t c = 0; c < bodies->column_count; c++)
            move_column(&plan, &bodies->columns[c]);
        bodies_resize(bodies, count);
    }
    free(plan.sent);
    free(plan.leaving);
    return fits;
}
