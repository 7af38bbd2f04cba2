/* As much of CUDA as src/gpu uses, for an ordinary C++ compiler. Only tests include this.
 *
 * Each thread is a fibre, which runs alone until it meets the others of its warp or block, so code that
 * counts on lanes moving in step, or lacks a barrier, goes wrong here. Other warps, of several blocks, cut in
 * between meetings, and at every atomic, fence and nap. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's */

#define __host__
#define __device__
#define __global__
#define __shared__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define shared_memory (*resident_shared_memory)
#define CUDART_VERSION 13000

struct alignas(16) float4 {
    float x, y, z, w;
};

struct alignas(16) double2 {
    double x, y;
};

struct alignas(8) uint2 {
    unsigned x, y;
};

struct dim3 {
    unsigned x;
    explicit dim3(unsigned count = 1) : x(count) {}
};

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

enum cudaError_t {
    cudaSuccess,
    cudaErrorInvalidValue,
    cudaErrorMemoryAllocation,
    cudaErrorNotReady,
    cudaErrorNoDevice,
    cudaErrorInsufficientDriver,
    cudaErrorStubLibrary,
    cudaErrorSystemDriverMismatch,
    cudaErrorNoKernelImageForDevice,
    cudaErrorLaunchFailure
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount };
enum { cudaStreamNonBlocking = 1 };

typedef struct EmulatedStream *cudaStream_t;

struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem;
};

const char *cudaGetErrorString(cudaError_t status);
inline cudaError_t cudaGetLastError(void) { return cudaSuccess; }
cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetDevice(int *device);
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device);
cudaError_t cudaMalloc(void **data, size_t bytes);
cudaError_t cudaFree(void *data);
cudaError_t cudaMallocHost(void **data, size_t bytes);
cudaError_t cudaFreeHost(void *data);
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaMemsetAsync(void *data, int value, size_t bytes, cudaStream_t stream);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamQuery(cudaStream_t stream);

template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel, int, size_t)
{
    *blocks = 3;
    return cudaSuccess;
}

struct EmulatedLaunch {
    void (*thread)(const EmulatedLaunch *launch);
    void (*kernel)(void);
    const void *task;
    unsigned blocks, threads;
    size_t shared_bytes;
};

cudaError_t emulate_launch(EmulatedLaunch launch);

template <class Task> void call_with(void (*kernel)(Task), const void *task)
{
    static_assert(sizeof(Task) <= 4096, "a kernel's arguments must fit in 4 kB");
    kernel(*(const Task *)task);
}

template <class Kernel>
cudaError_t cudaLaunchKernel(Kernel *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                             cudaStream_t)
{
    const auto thread = [](const EmulatedLaunch *launch) {
        call_with((Kernel *)launch->kernel, launch->task);
    };
    return emulate_launch({thread, (void (*)(void))kernel, arguments[0], grid.x, block.x, shared_bytes});
}

/* Waits for all lanes of the warp, which must come from the same `line` of code. Returns what
 * each brought. */
const uint64_t *meet_warp(unsigned lanes, uint64_t value, int line);
unsigned __ballot_sync(unsigned lanes, bool vote, int line = __builtin_LINE());
void __syncthreads(int line = __builtin_LINE());

/* For whole warps that wait for another. */
void __nanosleep(unsigned nanoseconds, int line = __builtin_LINE());

/* Lets other warps run. */
void give_way(void);

inline void __syncwarp(int line = __builtin_LINE()) { meet_warp(~0U, 0, line); }

template <class To, class From> inline To same_bits(From value)
{
    To bits = {};
    memcpy(&bits, &value, sizeof bits < sizeof value ? sizeof bits : sizeof value);
    return bits;
}

template <class T> inline T __shfl_sync(unsigned lanes, T value, unsigned from, int line = __builtin_LINE())
{
    return same_bits<T>(meet_warp(lanes, same_bits<uint64_t>(value), line)[from % 32]);
}

template <class T>
inline T __shfl_xor_sync(unsigned lanes, T value, unsigned apart, int line = __builtin_LINE())
{
    return __shfl_sync(lanes, value, threadIdx.x ^ apart, line);
}

/* Only of integers, whose sums do not depend on the order. */
template <class T> inline T atomicAdd(T *total, T more)
{
    give_way();
    const T old = __atomic_fetch_add(total, more, __ATOMIC_RELAXED);
    give_way();
    return old;
}

inline void atomicMax(unsigned long long *greatest, unsigned long long value)
{
    give_way();
    *greatest = value > *greatest ? value : *greatest;
}

inline void __threadfence(void) { give_way(); }

template <class T> inline T __ldg(const T *from) { return *from; }
template <class T> inline T min(T a, T b) { return a < b ? a : b; }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __ffsll(long long bits) { return __builtin_ffsll(bits); }
inline int __clz(int bits) { return bits ? __builtin_clz((unsigned)bits) : 32; }
inline unsigned __float_as_uint(float x) { return same_bits<unsigned>(x); }
inline float __uint_as_float(unsigned bits) { return same_bits<float>(bits); }
inline long long __double_as_longlong(double x) { return same_bits<long long>(x); }

/* 1, unless the device is faulty. */
extern float emulated_root;
extern double emulated_double_root;

/* A device's errs in its last bit or so. */
inline float rsqrtf(float x) { return __uint_as_float(__float_as_uint(emulated_root / sqrtf(x)) & ~1U); }

inline double rsqrt(double x) { return emulated_double_root / sqrt(x); }

/* NOLINTEND(bugprone-reserved-identifier) */
