#include "io/folder_lock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/memory.h"
#include "core/random.h"
#include "io/checksum.h"
#include "mpi/comm.h"

#define PREFIX ".lock."

/* Seconds: between touches, of silence that means death, and for which a rival is given to leave. */
#define BEAT 1
#define SILENCE 20.0
#define PATIENCE 2.0

typedef struct {
    uint64_t machine, birth;
    int process;
    char host[256];
} Owner;

struct FolderLock {
    char *folder, *path; /* the path is NULL but on rank 0 */
    pthread_t heart;
    sem_t released;
};

/* In clock ticks since booting, which tells a process from a later one with its number. 0 if it is dead. */
static uint64_t birth_of(int process)
{
    char *path = memory_printf("/proc/%d/stat", process), line[1024] = "", state = 'X';
    FILE *file = fopen(path, "r");
    const char *field = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    if (field)
        state = field[2];
    for (int number = 2; field && number < 22; number++)
        field = strchr(field + 1, ' ');
    if (file)
        fclose(file);
    free(path);
    return field && state != 'Z' && state != 'X' ? strtoull(field, NULL, 10) : 0;
}

/* Processes that agree in this can see each other in /proc. */
static uint64_t this_machine(void)
{
    struct stat processes = {0};
    stat("/proc/self/ns/pid", &processes);
    return random_bits(checksum_sample_file("/proc/sys/kernel/random/boot_id") + processes.st_ino) + getuid();
}

static bool owner_from_name(const char *name, Owner *owner)
{
    return sscanf(name, PREFIX "%" SCNx64 ".%d.%" SCNu64 ".%255s", &owner->machine, &owner->process,
                  &owner->birth, owner->host) == 4;
}

/* Opening a file makes NFS ask the server about it. Negative if it is gone. */
static double last_touched(const char *path)
{
    struct stat status;
    const int descriptor = open(path, O_RDONLY);
    if (descriptor < 0)
        return errno == ENOENT || errno == ESTALE ? -1 : 0;
    const bool known = !fstat(descriptor, &status);
    close(descriptor);
    return known ? (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec : 0;
}

/* Clocks differ between machines, so we wait for a change and never read the time as an age. */
static bool is_being_touched(const char *path)
{
    const double first = last_touched(path), until = omp_get_wtime() + SILENCE;
    double latest = first;
    for (; latest == first && latest >= 0 && omp_get_wtime() < until; latest = last_touched(path))
        usleep(100000);
    return latest != first && latest >= 0;
}

/* Removes the files of the dead on its way. */
static bool find_rival(const FolderLock *lock, Owner *rival)
{
    bool found = false;
    DIR *listing = opendir(lock->folder);
    for (const struct dirent *entry; listing && !found && (entry = readdir(listing));) {
        char *path = memory_printf("%s/%s", lock->folder, entry->d_name);
        if (strcmp(path, lock->path) != 0 && owner_from_name(entry->d_name, rival)) {
            found = rival->machine == this_machine() ? birth_of(rival->process) == rival->birth
                                                     : is_being_touched(path);
            if (!found)
                unlink(path);
        }
        free(path);
    }
    if (listing)
        closedir(listing);
    return found;
}

static void *keep_touching(void *context)
{
    FolderLock *lock = context;
    for (struct timespec next;;) {
        clock_gettime(CLOCK_REALTIME, &next);
        next.tv_sec += BEAT;
        if (!sem_timedwait(&lock->released, &next))
            return NULL;
        utimensat(AT_FDCWD, lock->path, NULL, 0);
    }
}

/* Two that arrive together see each other; both step back, and return at different moments. */
static void contend(const FolderLock *lock, Error *error)
{
    const double until = omp_get_wtime() + PATIENCE;
    for (uint64_t draw = this_machine() + (uint64_t)getpid();; draw = random_bits(draw)) {
        Owner rival;
        if (close(creat(lock->path, 0666))) {
            error_input(error, "cannot write to the folder %s; check the disk, or choose another output.dir",
                        lock->folder);
            return;
        }
        if (!find_rival(lock, &rival))
            return;
        unlink(lock->path);
        if (omp_get_wtime() > until) {
            error_input(error,
                        "another job is writing to %s (process %d on %s); wait for it to end, or choose "
                        "another output.dir",
                        lock->folder, rival.process, rival.host);
            return;
        }
        usleep((useconds_t)(200000 * random_fraction(draw)));
    }
}

FolderLock *folder_lock_take(const char *folder, Error *error)
{
    FolderLock *lock = memory_zeroed(1, sizeof *lock);
    lock->folder = memory_printf("%s", folder);
    if (comm_rank() == 0) {
        char host[65] = "";
        gethostname(host, sizeof host - 1);
        lock->path = memory_printf("%s/" PREFIX "%" PRIx64 ".%d.%" PRIu64 ".%s", folder, this_machine(),
                                   getpid(), birth_of(getpid()), host);
        sem_init(&lock->released, 0, 0);
        if (pthread_create(&lock->heart, NULL, keep_touching, lock)) {
            error_failure(error, "cannot start a thread; raise `ulimit -u`");
            free(lock->path);
            lock->path = NULL;
        } else {
            contend(lock, error);
        }
    }
    if (comm_agree(error))
        return lock;
    folder_lock_release(lock);
    return NULL;
}

bool folder_lock_check(const FolderLock *lock, Error *error)
{
    if (lock->path && last_touched(lock->path) < 0)
        error_failure(error, "another job has taken over %s, or its lock was removed; run again to resume",
                      lock->folder);
    return comm_agree(error);
}

void folder_lock_release(FolderLock *lock)
{
    if (!lock)
        return;
    if (lock->path) {
        sem_post(&lock->released);
        pthread_join(lock->heart, NULL);
        sem_destroy(&lock->released);
        unlink(lock->path);
    }
    free(lock->path);
    free(lock->folder);
    free(lock);
}
