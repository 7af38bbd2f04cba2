#include "gpu/runtime.cuh"

static void (*failure_handler)(const char *message);

void gpu_on_failure(void (*handler)(const char *message)) { failure_handler = handler; }

void fail(const char *message)
{
    if (failure_handler)
        failure_handler(message);
    abort();
}

void check_call(cudaError_t status, const char *what)
{
    if (status != cudaSuccess)
        fail(memory_printf("the GPU (%s) failed: %s, in %s; check it with nvidia-smi, or use "
                           "gravity.device = cpu",
                           gpu.name, cudaGetErrorString(status), what));
}

void wait_for_device(void) { CHECK(cudaStreamSynchronize(0)); }

/* A block that has had to grow will probably grow again, as bodies migrate. */
static size_t room_for(const Block *block, size_t bytes)
{
    return block->data ? bytes + bytes / 16 : bytes > 0 ? bytes : 1;
}

void *reserve_on_device(Block *block, size_t bytes)
{
    if (block->data && bytes <= block->bytes)
        return block->data;
    bytes = room_for(block, bytes);
    release_on_device(block);
    const cudaError_t status = cudaMalloc(&block->data, bytes);
    if (status == cudaErrorMemoryAllocation)
        fail(memory_printf("the GPU (%s) is out of memory: this rank holds %.1f MB there and needs %.1f MB "
                           "more; use more GPUs, fewer ranks on each, or gravity.device = cpu",
                           gpu.name, 1e-6 * (double)gpu.bytes, 1e-6 * (double)bytes));
    check_call(status, "cudaMalloc");
    block->bytes = bytes;
    gpu.bytes += bytes;
    gpu.peak_bytes = gpu.bytes > gpu.peak_bytes ? gpu.bytes : gpu.peak_bytes;
    return block->data;
}

void *reserve_pinned(Block *block, size_t bytes)
{
    if (block->data && bytes <= block->bytes)
        return block->data;
    bytes = room_for(block, bytes);
    release_pinned(block);
    CHECK(cudaMallocHost(&block->data, bytes));
    block->bytes = bytes;
    return block->data;
}

void release_on_device(Block *block)
{
    if (block->data)
        CHECK(cudaFree(block->data));
    gpu.bytes -= block->bytes;
    *block = Block{};
}

void release_pinned(Block *block)
{
    if (block->data)
        CHECK(cudaFreeHost(block->data));
    *block = Block{};
}
