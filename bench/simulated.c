/* What the linker puts in place of a few functions, when Orbis is built to run under SimGrid's SMPI.
 * All ranks then share one process, though each has its own static variables. */
#include <malloc.h>
#include <string.h>

#include "io/folder_lock.h"
#include "mpi/comm.h"
#include "mpi/migrate.h"
#include "mpi/transfer.h"
#include "simulated_clock.h"

// NOLINTBEGIN(bugprone-reserved-identifier): these names are the linker's
int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes);
int __real_posix_memalign(void **block, size_t alignment, size_t bytes);
void __wrap_free(void *block);
void __real_free(void *block);
size_t __wrap_memory_peak(void);
__typeof__(folder_lock_check) __wrap_folder_lock_check;
__typeof__(migrate) __wrap_migrate, __real_migrate;
__typeof__(transfer_poll) __wrap_transfer_poll;
__typeof__(comm_counts_before) __wrap_comm_counts_before;

/* Simulated messages move by themselves, and a switch to another rank within a parallel loop would confuse
 * OpenMP, which sees one thread. */
void __wrap_transfer_poll(Transfer *transfer) { (void)transfer; }

/* SimGrid's MPI_Exscan sends a message between every two ranks, and takes minutes for a thousand. */
void __wrap_comm_counts_before(uint64_t *counts, size_t count)
{
    Gathered all = comm_gather(counts, count, sizeof *counts);
    memset(counts, 0, count * sizeof *counts);
    for (size_t c = 0; c < all.start[comm_rank()]; c++)
        counts[c % count] += ((const uint64_t *)all.data)[c];
    gathered_free(&all);
}

/* At start-up every rank has bodies for every other, and SimGrid has no room for a million messages. So the
 * first migration, which is not measured, goes along the rows of a grid of ranks and then along its columns.
 */
bool __wrap_migrate(Bodies *bodies, const int32_t *destination, Error *error)
{
    enum { ROW = 32 };
    static bool started;
    if (started || comm_size() % ROW)
        return __real_migrate(bodies, destination, error);
    started = true;
    int32_t *goal, *next = (int32_t *)bodies->potential;
    bodies_add_column(bodies, "goal", sizeof *goal, &goal);
    for (size_t i = 0; i < bodies->count; i++) {
        goal[i] = destination[i];
        next[i] = comm_rank() / ROW * ROW + goal[i] % ROW;
    }
    const bool moved = __real_migrate(bodies, next, error);
    next = memcpy(bodies->potential, goal, bodies->count * sizeof *goal);
    bodies_remove_column(bodies, &goal);
    return moved && __real_migrate(bodies, next, error);
}

/* The heap is shared with SimGrid, and whichever rank comes next would pay for tidying up after all the
 * messages. Strings from the C library are freed without having been counted, which loses a few kilobytes. */
static ptrdiff_t allocated, most_allocated;

/* Nor should a rank pay for fresh pages because the others have used up the heap. */
static void touch_fresh_pages(volatile char *block, size_t bytes)
{
    enum { PAGE = 4096 };
    static _Thread_local uintptr_t highest; /* common to all ranks */
    for (size_t left = bytes; left > 0 && (uintptr_t)block + left > highest;
         left -= left < PAGE ? left : PAGE)
        block[left - 1] = 0;
    highest = (uintptr_t)block + bytes > highest ? (uintptr_t)block + bytes : highest;
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes)
{
    simulated_clock_hold(true);
    const int failure = __real_posix_memalign(block, alignment, bytes);
    if (!failure)
        touch_fresh_pages(*block, bytes);
    simulated_clock_hold(false);
    allocated += failure ? 0 : (ptrdiff_t)malloc_usable_size(*block);
    most_allocated = allocated > most_allocated ? allocated : most_allocated;
    return failure;
}

void __wrap_free(void *block)
{
    if (!block)
        return;
    allocated -= (ptrdiff_t)malloc_usable_size(block);
    simulated_clock_hold(true);
    __real_free(block);
    simulated_clock_hold(false);
}

size_t __wrap_memory_peak(void) { return (size_t)most_allocated; }

/* It is called when the clock says, so repeats would differ. */
bool __wrap_folder_lock_check(const FolderLock *lock, Error *error)
{
    (void)lock, (void)error;
    return true;
}
// NOLINTEND(bugprone-reserved-identifier)
