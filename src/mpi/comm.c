#include "mpi/comm.h"

#include <math.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "mpi/placement.h"

static Traffic traffic;

Traffic *comm_traffic(void) { return &traffic; }

void comm_count_collective(size_t bytes)
{
    traffic.collectives++;
    traffic.collective_bytes += (double)bytes;
}

void comm_count_neighbours(double ranks) { traffic.neighbours = fmax(traffic.neighbours, ranks); }

void comm_start(int *argc, char ***argv)
{
    int provided;
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided);
    placement_choose_threads();
}

void comm_finish(void) { MPI_Finalize(); }

void comm_abort(Status status)
{
    MPI_Abort(MPI_COMM_WORLD, (int)status);
    abort();
}

int comm_rank(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

int comm_size(void)
{
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

bool comm_agree(Error *error)
{
    int first = error->status == STATUS_DONE ? comm_size() : comm_rank();
    comm_count_collective(sizeof first);
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first == comm_size())
        return true;
    MPI_Bcast(error, sizeof *error, MPI_BYTE, first, MPI_COMM_WORLD);
    return false;
}

void comm_barrier(void) { MPI_Barrier(MPI_COMM_WORLD); }

void comm_broadcast(void *data, size_t bytes) { MPI_Bcast(data, (int)bytes, MPI_BYTE, 0, MPI_COMM_WORLD); }

static MPI_Datatype element_type(size_t size)
{
    MPI_Datatype type;
    MPI_Type_contiguous((int)size, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    return type;
}

static void reduce(void *values, size_t count, MPI_Datatype type, MPI_Op operation)
{
    int size;
    MPI_Type_size(type, &size);
    comm_count_collective(count * (size_t)size);
    MPI_Allreduce(MPI_IN_PLACE, values, (int)count, type, operation, MPI_COMM_WORLD);
}

void comm_sum(double *values, size_t count) { reduce(values, count, MPI_DOUBLE, MPI_SUM); }
void comm_min(double *values, size_t count) { reduce(values, count, MPI_DOUBLE, MPI_MIN); }
void comm_max(double *values, size_t count) { reduce(values, count, MPI_DOUBLE, MPI_MAX); }
void comm_sum_counts(uint64_t *counts, size_t count) { reduce(counts, count, MPI_UINT64_T, MPI_SUM); }

/* MPI_LONG_DOUBLE has the same size but, on x86, another format. */
static void add_quads(void *terms, void *sums, int *count, MPI_Datatype *type)
{
    (void)type;
    for (size_t i = 0; i < (size_t)*count; i++) {
        Quad term, sum; /* MPI's buffers need not be aligned */
        memcpy(&term, (char *)terms + i * sizeof term, sizeof term);
        memcpy(&sum, (char *)sums + i * sizeof sum, sizeof sum);
        sum += term;
        memcpy((char *)sums + i * sizeof sum, &sum, sizeof sum);
    }
}

void comm_sum_quads(Quad *values, size_t count)
{
    MPI_Datatype type = element_type(sizeof(Quad));
    MPI_Op addition;
    MPI_Op_create(add_quads, true, &addition);
    reduce(values, count, type, addition);
    MPI_Op_free(&addition);
    MPI_Type_free(&type);
}

uint64_t comm_id_of_greatest(double value, uint64_t id)
{
    struct {
        double value;
        int rank;
    } greatest = {value, comm_rank()};
    reduce(&greatest, 1, MPI_DOUBLE_INT, MPI_MAXLOC);
    MPI_Bcast(&id, 1, MPI_UINT64_T, greatest.rank, MPI_COMM_WORLD);
    return id;
}

void comm_counts_before(uint64_t *counts, size_t count)
{
    MPI_Exscan(MPI_IN_PLACE, counts, (int)count, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (comm_rank() == 0)
        memset(counts, 0, count * sizeof *counts);
}

uint64_t comm_total(uint64_t count)
{
    comm_sum_counts(&count, 1);
    return count;
}

void comm_node_sum_counts(uint64_t *counts, size_t count)
{
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Allreduce(MPI_IN_PLACE, counts, (int)count, MPI_UINT64_T, MPI_SUM, node);
    MPI_Comm_free(&node);
}

uint64_t comm_node_total(uint64_t count)
{
    comm_node_sum_counts(&count, 1);
    return count;
}

void comm_gather_one(const void *element, void *all, size_t size)
{
    comm_count_collective((size_t)comm_size() * size);
    MPI_Allgather(element, (int)size, MPI_BYTE, all, (int)size, MPI_BYTE, MPI_COMM_WORLD);
}

Gathered comm_gather(const void *elements, size_t count, size_t size)
{
    const int ranks = comm_size(), mine = (int)count;
    int *counts = memory_allocate(2 * (size_t)ranks, sizeof *counts), *offsets = counts + ranks;
    comm_gather_one(&mine, counts, sizeof mine);
    Gathered all = {.start = memory_zeroed((size_t)ranks + 1, sizeof(size_t))};
    for (int r = 0; r < ranks; r++) {
        offsets[r] = (int)all.start[r];
        all.start[r + 1] = all.start[r] + (size_t)counts[r];
    }
    all.data = memory_allocate(all.start[ranks], size);
    comm_count_collective(all.start[ranks] * size);
    MPI_Datatype element = element_type(size);
    MPI_Allgatherv(elements, mine, element, all.data, counts, offsets, element, MPI_COMM_WORLD);
    MPI_Type_free(&element);
    free(counts);
    return all;
}

void gathered_free(Gathered *gathered)
{
    free(gathered->data);
    free(gathered->start);
    *gathered = (Gathered){0};
}
