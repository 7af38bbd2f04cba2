/* What a build without nvcc links in place of the GPU solver. */
#include "gpu/gpu.h"

Gpu *gpu_open(size_t place_on_node, bool required, Error *error)
{
    (void)place_on_node;
    if (required)
        error_input(error, "gravity.device = gpu, but this build of Orbis has no GPU solver; put nvcc on the "
                           "PATH and run make again, or use gravity.device = cpu");
    return NULL;
}

void gpu_on_failure(void (*handler)(const char *message)) { (void)handler; }
