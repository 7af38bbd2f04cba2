/* Charges a simulated rank for each stretch of computing between two calls of MPI or of the clock.
 *
 * A thousand ranks would always wait for whichever of them the host had disturbed. But runs repeat exactly,
 * so a run is made several times, and a stretch is charged the least that it has ever taken. Each rank keeps
 * those times in a file under $SIMULATED_TIMES.
 *
 * The ranks share one copy of the program, as the cores of a processor would, and swap its static variables.
 */
#include "simulated_clock.h"

#include <math.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Seconds. A shorter stretch is the cache misses of switching between ranks, and the reading of the clock. */
#define LEAST_STRETCH 1e-6
#define LEAST_TURN 3e-5

enum { MOST_STATIC_BYTES = 4096 };

typedef struct {
    double ended; /* on the simulated clock, in the latest run */
    float seconds;
    uint32_t place; /* in the program, where it ended at a reading of the clock; else 0 */
} Stretch;

void smpi_execute(double duration); /* lint reads the real MPI's header */

static Stretch *stretches;
static size_t stretch_count, known_count, capacity;
static double speed, elapsed, owed;
static int own_rank;

/* Common to all ranks, since it is not among the static variables. */
static _Thread_local struct {
    double wall, processor;
} latest;

// NOLINTBEGIN(bugprone-reserved-identifier): these names are the linker's
extern char __ehdr_start[], __dso_handle[], _end[];
double __wrap_omp_get_wtime(void);
void __real_free(void *block);

static double read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Processor time is dear to read, and the wall clock will do where no other process can have had a turn. */
void simulated_clock_hold(bool hold)
{
    const double wall = read_clock(CLOCK_MONOTONIC);
    double seconds = wall - latest.wall;
    latest.wall = wall;
    if (seconds > LEAST_TURN) {
        seconds = read_clock(CLOCK_THREAD_CPUTIME_ID) - latest.processor;
        latest.wall = read_clock(CLOCK_MONOTONIC);
    }
    latest.processor += seconds;
    elapsed += hold ? seconds : 0;
}

static void make_room(void)
{
    if (stretch_count == capacity)
        stretches = realloc(stretches, (capacity = 2 * capacity + 1024) * sizeof *stretches);
    if (!stretches)
        abort();
}

static void end_stretch(uint32_t place)
{
    simulated_clock_hold(true);
    make_room();
    Stretch *stretch = &stretches[stretch_count];
    if (stretch_count++ >= known_count)
        *stretch = (Stretch){.seconds = INFINITY, .place = place};
    if (stretch->place != place) {
        fprintf(stderr, "rank %d does not repeat its earlier run, at stretch %zu\n", own_rank, stretch_count);
        abort();
    }
    stretch->seconds = fminf(stretch->seconds, elapsed < LEAST_STRETCH ? 0 : (float)elapsed);
    owed += stretch->seconds / speed;
    stretch->ended = PMPI_Wtime() + owed;
    elapsed = 0;
}

double __wrap_omp_get_wtime(void)
{
    end_stretch((uint32_t)((char *)__builtin_return_address(0) - __ehdr_start));
    simulated_clock_hold(false);
    return stretches[stretch_count - 1].ended;
}

/* Other ranks run during the call. */
#define WITH_OWN_STATICS(call)                                       \
    char statics[MOST_STATIC_BYTES];                                 \
    const size_t bytes = (size_t)(_end - __dso_handle);              \
    if (bytes > sizeof statics)                                      \
        abort();                                                     \
    const int result = (memcpy(statics, __dso_handle, bytes), call); \
    memcpy(__dso_handle, statics, bytes)
// NOLINTEND(bugprone-reserved-identifier)

static FILE *open_times(const char *mode)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%d", getenv("SIMULATED_TIMES"), own_rank);
    return fopen(path, mode);
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    WITH_OWN_STATICS(PMPI_Init_thread(argc, argv, required, provided));
    PMPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
    const char *factor = getenv("SIMULATED_SPEED");
    speed = factor ? strtod(factor, NULL) : 1;
    FILE *file = open_times("r");
    for (; file && (make_room(), fread(&stretches[stretch_count], sizeof *stretches, 1, file));)
        stretch_count++;
    if (file)
        fclose(file);
    known_count = stretch_count;
    stretch_count = 0;
    simulated_clock_hold(false);
    return result;
}

int MPI_Finalize(void)
{
    FILE *file = open_times("w");
    if (!file || fwrite(stretches, sizeof *stretches, stretch_count, file) != stretch_count || fclose(file))
        abort();
    WITH_OWN_STATICS(PMPI_Finalize());
    return result;
}

/* SimGrid would search for it. */
int MPI_Comm_rank(MPI_Comm comm, int *rank)
{
    *rank = own_rank;
    return comm == MPI_COMM_WORLD ? MPI_SUCCESS : PMPI_Comm_rank(comm, rank);
}

/* Its result may be meant for a static variable. */
int MPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm *out)
{
    MPI_Comm part;
    simulated_clock_hold(true);
    WITH_OWN_STATICS(PMPI_Comm_split(comm, colour, key, &part));
    simulated_clock_hold(false);
    *out = part;
    return result;
}

/* The heap tidies up after the other ranks now, and not in some call of a library. */
static void resume(void)
{
    void *volatile block = malloc(1 << 13);
    __real_free(block);
    simulated_clock_hold(false);
}

#define TIMED(name, parameters, arguments)                                                        \
    int MPI_##name parameters                                                                     \
    {                                                                                             \
        end_stretch(0);                                                                           \
        const double seconds = owed;                                                              \
        owed = 0;                                                                                 \
        WITH_OWN_STATICS((seconds > 0 ? smpi_execute(seconds) : (void)0, PMPI_##name arguments)); \
        resume();                                                                                 \
        return result;                                                                            \
    }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
TIMED(Barrier, (MPI_Comm c), (c))
TIMED(Bcast, (void *data, int n, MPI_Datatype t, int root, MPI_Comm c), (data, n, t, root, c))
TIMED(Allreduce, (const void *in, void *out, int n, MPI_Datatype t, MPI_Op op, MPI_Comm c),
      (in, out, n, t, op, c))
TIMED(Allgather, (const void *in, int n, MPI_Datatype t, void *out, int m, MPI_Datatype u, MPI_Comm c),
      (in, n, t, out, m, u, c))
TIMED(Allgatherv,
      (const void *in, int n, MPI_Datatype t, void *out, const int *m, const int *at, MPI_Datatype u,
       MPI_Comm c),
      (in, n, t, out, m, at, u, c))
TIMED(Comm_split_type, (MPI_Comm c, int type, int key, MPI_Info info, MPI_Comm *out),
      (c, type, key, info, out))
TIMED(Isend, (const void *in, int n, MPI_Datatype t, int to, int tag, MPI_Comm c, MPI_Request *r),
      (in, n, t, to, tag, c, r))
TIMED(Irecv, (void *out, int n, MPI_Datatype t, int from, int tag, MPI_Comm c, MPI_Request *r),
      (out, n, t, from, tag, c, r))
TIMED(Recv, (void *out, int n, MPI_Datatype t, int from, int tag, MPI_Comm c, MPI_Status *s),
      (out, n, t, from, tag, c, s))
TIMED(Sendrecv,
      (const void *in, int n, MPI_Datatype t, int to, int tag, void *out, int m, MPI_Datatype u, int from,
       int its_tag, MPI_Comm c, MPI_Status *s),
      (in, n, t, to, tag, out, m, u, from, its_tag, c, s))
TIMED(Wait, (MPI_Request * r, MPI_Status *s), (r, s))
TIMED(Waitall, (int n, MPI_Request r[], MPI_Status s[]), (n, r, s))
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
