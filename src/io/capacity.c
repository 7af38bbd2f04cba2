#include "io/capacity.h"

#include <inttypes.h>
#include <math.h>

#include "core/bodies.h"
#include "core/memory_limit.h"
#include "mpi/comm.h"

bool capacity_check(const char *source, uint64_t total, size_t bytes_per_body, Error *error)
{
    const double share = ceil((double)total / comm_size()), on_rank = share * (double)bytes_per_body;
    const double on_node = on_rank * (double)comm_node_total(1);
    const double node_limit = memory_node_limit(), rank_limit = memory_process_limit();
    if (on_node > node_limit)
        error_input(error,
                    "%s: %" PRIu64
                    " bodies need %.3g GB of memory on a node that allows %.3g GB; use more nodes or "
                    "fewer bodies",
                    source, total, on_node / 1e9, node_limit / 1e9);
    else if (on_rank > rank_limit)
        error_input(error,
                    "%s: %" PRIu64
                    " bodies need %.3g GB of memory a rank, and `ulimit -v` leaves %.3g GB; raise it, "
                    "or use more ranks or fewer bodies",
                    source, total, on_rank / 1e9, rank_limit / 1e9);
    else if (share > RANK_BODY_LIMIT)
        error_input(error, "%s: a rank holds at most %d bodies; use at least %.0f ranks for these %" PRIu64,
                    source, RANK_BODY_LIMIT, ceil((double)total / RANK_BODY_LIMIT), total);
    return comm_agree(error);
}
