/* The emulated devices and their memory. It starts poisoned, the host cannot touch it, a copy must be given
 * the right kind at each end, and an asynchronous copy is made as late as its stream allows. */
#include "emulator.h"

#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include <map>
#include <vector>

static const size_t RANGE_BYTES = (size_t)1 << 34, GAP = 256;

float emulated_root = 1;
double emulated_double_root = 1;

const char *emulator_setting(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

static bool has_fault(const char *fault) { return strcmp(emulator_setting("EMULATED_FAULT"), fault) == 0; }

size_t number_setting(const char *name, size_t otherwise)
{
    return *emulator_setting(name) ? strtoull(emulator_setting(name), NULL, 10) : otherwise;
}

const char *cudaGetErrorString(cudaError_t status)
{
    return status == cudaErrorSystemDriverMismatch     ? "driver mismatch"
           : status == cudaErrorNoKernelImageForDevice ? "no kernel image"
           : status == cudaErrorLaunchFailure          ? "launch failure"
                                                       : "invalid value";
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = (int)number_setting("EMULATED_DEVICES", 1);
    return has_fault("driver") ? cudaErrorSystemDriverMismatch : *count ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int)
{
    snprintf(properties->name, sizeof properties->name, "emulated GPU");
    properties->totalGlobalMem = number_setting("EMULATED_BYTES", RANGE_BYTES);
    return cudaSuccess;
}

static int chosen_device;

cudaError_t cudaSetDevice(int device)
{
    if (has_fault("second") && device == 1)
        return cudaErrorInvalidValue;
    chosen_device = device;
    emulated_root = has_fault("roots") ? 1.01F : 1;
    emulated_double_root = has_fault("double_roots") ? 1 + 1e-6 : 1;
    return (size_t)device < number_setting("EMULATED_DEVICES", 1) ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaGetDevice(int *device)
{
    *device = chosen_device;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr, int)
{
    *value = 2;
    return cudaSuccess;
}

/* Blocks are cut from one range of addresses, so that one call opens or closes them all. */
static char *range;
static size_t range_used, bytes_held;
static std::map<const char *, size_t> blocks;

/* The device's memory is within reach while one of these exists. */
struct OnDevice {
    OnDevice() { mprotect(range, range_used, PROT_READ | PROT_WRITE); }
    ~OnDevice() { mprotect(range, range_used, PROT_NONE); }
};

cudaError_t cudaMalloc(void **data, size_t bytes)
{
    if (!range)
        range =
            (char *)mmap(NULL, RANGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    const size_t start = blocks.empty() ? 0 : range_used, room = (bytes / GAP + 2) * GAP;
    if (range == MAP_FAILED || start + room > RANGE_BYTES ||
        bytes_held + bytes > number_setting("EMULATED_BYTES", RANGE_BYTES))
        return cudaErrorMemoryAllocation;
    range_used = start + room;
    bytes_held += blocks[range + start] = bytes;
    const OnDevice on_device;
    __asan_poison_memory_region(range + start, room);
    __asan_unpoison_memory_region(range + start, bytes);
    *data = memset(range + start, POISON, bytes);
    return cudaSuccess;
}

cudaError_t cudaMallocHost(void **data, size_t bytes)
{
    if (posix_memalign(data, GAP, bytes))
        return cudaErrorMemoryAllocation;
    memset(*data, POISON, bytes);
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void *data)
{
    free(data);
    return cudaSuccess;
}

static bool is_on_device(const void *data)
{
    return range && (uintptr_t)data - (uintptr_t)range < RANGE_BYTES;
}

struct Copy {
    void *to;
    const void *from;
    size_t bytes;
};

struct EmulatedStream {
    std::vector<Copy> copies;
};

static EmulatedStream default_stream;

static void finish_copies(cudaStream_t stream)
{
    std::vector<Copy> &copies = (stream ? stream : &default_stream)->copies;
    if (copies.empty())
        return;
    const OnDevice on_device;
    for (const Copy &copy : copies)
        memcpy(copy.to, copy.from, copy.bytes);
    copies.clear();
}

cudaError_t cudaFree(void *data)
{
    const auto block = blocks.find((char *)data);
    if (block == blocks.end())
        return cudaErrorInvalidValue;
    finish_copies(NULL);
    __asan_poison_memory_region(data, block->second);
    bytes_held -= block->second;
    blocks.erase(block);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    if (is_on_device(to) == (kind == cudaMemcpyDeviceToHost) ||
        is_on_device(from) == (kind == cudaMemcpyHostToDevice))
        return cudaErrorInvalidValue;
    if (kind != cudaMemcpyDeviceToDevice && number_setting("EMULATED_TRACE", 0))
        fprintf(stderr, "copied %zu bytes\n", bytes);
    (stream ? stream : &default_stream)->copies.push_back({to, from, bytes});
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind)
{
    const cudaError_t status = cudaMemcpyAsync(to, from, bytes, kind, NULL);
    finish_copies(NULL);
    return status;
}

cudaError_t cudaMemsetAsync(void *data, int value, size_t bytes, cudaStream_t stream)
{
    if (!is_on_device(data))
        return cudaErrorInvalidValue;
    finish_copies(stream);
    const OnDevice on_device;
    memset(data, value, bytes);
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned)
{
    *stream = new EmulatedStream;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    delete stream;
    return cudaSuccess;
}

/* As on a device, a kernel's failure shows at a later call. */
static cudaError_t failure = cudaSuccess;

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    finish_copies(stream);
    return failure;
}

/* Busy the first time of every two. */
cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    static unsigned queries;
    return queries++ % 2 ? cudaStreamSynchronize(stream) : cudaErrorNotReady;
}

cudaError_t emulate_launch(EmulatedLaunch launch)
{
    static unsigned launches;
    if (has_fault("image"))
        return cudaErrorNoKernelImageForDevice;
    if (launch.blocks == 0 || failure != cudaSuccess)
        return launch.blocks ? failure : cudaErrorInvalidValue;
    if (has_fault("launch") && ++launches == 10)
        failure = cudaErrorLaunchFailure;
    finish_copies(NULL);
    const OnDevice on_device;
    run_blocks(&launch);
    return cudaSuccess;
}
