/* Any file gives valid bodies, or is refused as bad input. An input may go on, after each "@@@@", with the
 * .iord and the .param file that accompany TIPSY. */
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/memory.h"
#include "fuzz.h"
#include "io/capacity.h"
#include "io/snapshot.h"
#include "mpi/comm.h"

enum { FILE_COUNT = 3, DIVIDER = 4 };

static char *paths[FILE_COUNT];

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    comm_start(argc, argv);
    static const char *const endings[FILE_COUNT] = {"", ".iord", ".param"};
    for (int f = 0; f < FILE_COUNT; f++)
        paths[f] = memory_printf("%s_input%s", **argv, endings[f]);
    return 0;
}

static void write_files(const uint8_t *data, const uint8_t *end)
{
    for (int f = 0; f < FILE_COUNT; f++) {
        unlink(paths[f]);
        if (!data)
            continue;
        const uint8_t *divider = memmem(data, (size_t)(end - data), "@@@@", DIVIDER);
        FILE *file = fopen(paths[f], "w");
        assert(file);
        fwrite(data, 1, (size_t)((divider ? divider : end) - data), file);
        fclose(file);
        data = divider ? divider + DIVIDER : NULL;
    }
}

static void check_snapshot(const Snapshot *snapshot)
{
    const Bodies *bodies = snapshot->bodies;
    const Units units = snapshot->header.units;
    assert(bodies->count > 0 && isfinite(snapshot->header.time));
    assert(isfinite(units.length) && isfinite(units.mass) && isfinite(units.velocity) &&
           isfinite(units.constant));
    for (size_t i = 0; i < bodies->count; i++) {
        assert(bodies->type[i] < TYPE_COUNT && isfinite(bodies->mass[i]) && bodies->mass[i] >= 0);
        for (int k = 0; k < 3; k++)
            assert(isfinite(bodies->position[k][i]) && isfinite(bodies->velocity[k][i]));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (memmem(data, size, "\x89HDF", 4)) /* that would fuzz the HDF5 library */
        return 0;
    write_files(data, data + size);
    const InputSettings input = {.file = paths[0], .columns = size % 4 ? NULL : "id,type,m,x,y,z,vx,vy,vz"};
    Snapshot snapshot;
    Error error = {0};
    if (snapshot_read(&input, STORED_BYTES_PER_BODY, &snapshot, &(SnapshotSource){0}, &error))
        check_snapshot(&snapshot);
    else
        assert(error.status == STATUS_BAD_INPUT && error.message[0]);
    bodies_destroy(snapshot.bodies);
    return 0;
}
