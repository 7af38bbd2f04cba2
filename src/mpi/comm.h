/* The ranks of the job, and the collective operations that everything else needs.
 * Every function but comm_rank, comm_size, comm_abort and those of Traffic must be called by all ranks
 * together.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "core/error.h"
#include "core/quad.h"

/* Starts MPI, and chooses the number of threads as placement.h says. */
void comm_start(int *argc, char ***argv);
void comm_finish(void);
_Noreturn void comm_abort(Status status);

int comm_rank(void);
int comm_size(void);

/* True if no rank has an error. Otherwise every rank takes that of the lowest rank that has one,
 * so all of them leave together and one message is printed. */
bool comm_agree(Error *error);

void comm_barrier(void);
void comm_broadcast(void *data, size_t bytes); /* from rank 0 */

/* In place, with the result on every rank. */
void comm_sum(double *values, size_t count);
void comm_min(double *values, size_t count);
void comm_max(double *values, size_t count);
void comm_sum_counts(uint64_t *counts, size_t count);
void comm_sum_quads(Quad *values, size_t count);
#define comm_sum_reals(values, count) \
    _Generic(*(values), double : comm_sum, Quad : comm_sum_quads)(values, count)

/* The ID that came with the greatest value, for naming a body in a message. */
uint64_t comm_id_of_greatest(double value, uint64_t id);

/* Replaces each count by its sum over the ranks below this one. */
void comm_counts_before(uint64_t *counts, size_t count);

uint64_t comm_total(uint64_t count);

/* Sums over the ranks that share this rank's node. */
void comm_node_sum_counts(uint64_t *counts, size_t count);
uint64_t comm_node_total(uint64_t count);

/* One element from each rank, in rank order. */
void comm_gather_one(const void *element, void *all, size_t size);

/* Every rank's elements, in rank order. Rank r's are start[r] to start[r + 1]. */
typedef struct {
    void *data;
    size_t *start;
} Gathered;

Gathered comm_gather(const void *elements, size_t count, size_t size);
void gathered_free(Gathered *gathered);

/* What this rank has sent since someone zeroed it. For reporting only. */
typedef struct {
    double messages, bytes;
    double neighbours;                    /* the most ranks that it swapped bodies or trees with at once */
    double collectives, collective_bytes; /* reductions and gathers, and the size of their results */
} Traffic;

Traffic *comm_traffic(void);
void comm_count_collective(size_t bytes);
void comm_count_neighbours(double ranks);
