/* What the solver needs of src/mpi, for a job of one rank on a host that has no MPI. */
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "mpi/comm.h"
#include "mpi/essential.h"
#include "mpi/loans.h"
#include "mpi/orb.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

int comm_rank(void) { return 0; }
int comm_size(void) { return 1; }
bool comm_agree(Error *error) { return error->status == STATUS_DONE; }

void comm_sum(double *values, size_t count) {}
void comm_min(double *values, size_t count) {}
void comm_max(double *values, size_t count) {}
void comm_sum_counts(uint64_t *counts, size_t count) {}
void comm_node_sum_counts(uint64_t *counts, size_t count) {}
void comm_sum_quads(Quad *values, size_t count) {}
void comm_counts_before(uint64_t *counts, size_t count) { memset(counts, 0, count * sizeof *counts); }
uint64_t comm_total(uint64_t count) { return count; }
uint64_t comm_id_of_greatest(double value, uint64_t id) { return id; }

Gathered comm_gather(const void *elements, size_t count, size_t size)
{
    const Gathered all = {memory_allocate(count, size), memory_zeroed(2, sizeof(size_t))};
    memcpy(all.data, elements, count * size);
    all.start[1] = count;
    return all;
}

void gathered_free(Gathered *gathered)
{
    free(gathered->data);
    free(gathered->start);
}

Orb orb_create(void) { return (Orb){0}; }
void orb_free(Orb *orb) {}

/* One rank has nobody to share with, so these are never called. */
bool orb_balance(Orb *orb, Bodies *bodies, Balance balance, const float *cost, const Box *bounds,
                 Error *error)
{
    abort();
}
Exchange *exchange_start(const Forest *own, const Sinks *sinks, const Kernels *kernels, const Method *method)
{
    abort();
}
void exchange_poll(void *context) { abort(); }
void exchange_draw_on(Exchange *exchange, Depot depot) { abort(); }
void exchange_advance(Exchange *exchange) { abort(); }
const Forest *exchange_forest(Exchange *exchange) { abort(); }
double exchange_finish(Exchange *exchange) { abort(); }
void exchange_add_sinks(Exchange *exchange, const Sinks *sinks) { abort(); }
Loans loans_open(const Sinks *sinks) { abort(); }
void loans_take(Loans *loans, const Kernels *kernels, const Method *method,
                const double softening[TYPE_COUNT])
{
    abort();
}
void loans_close(Loans *loans) { abort(); }
