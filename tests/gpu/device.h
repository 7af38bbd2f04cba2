#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/gpu.h"
#include "mpi/comm.h"

static void stop_with(const char *message)
{
    fprintf(stderr, "%s\n", message);
    exit(EXIT_FAILURE);
}

/* So that a test cannot pass on the CPU by mistake. */
static inline Gpu *device_or_exit(void)
{
    Error error = {0};
    gpu_on_failure(stop_with);
    Gpu *gpu = gpu_open((size_t)comm_rank(), true, &error);
    if (!gpu)
        stop_with(error.message);
    return gpu;
}

/* GPU_TESTS=quick suits the emulator. */
static inline bool is_quick(void)
{
    const char *extent = getenv("GPU_TESTS");
    return extent && strcmp(extent, "quick") == 0;
}
