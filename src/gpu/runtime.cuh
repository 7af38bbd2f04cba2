/* Checked calls, memory and launches. Work goes to the default stream, and so runs in order. */
#pragma once

#include "gpu/shared.cuh"

/* The one that this process has opened. */
extern Gpu gpu;

[[noreturn]] void fail(const char *message);
void check_call(cudaError_t status, const char *what);
#define CHECK(call) check_call(call, #call)

/* Memory that grows when it is too small, losing its contents. */
struct Block {
    void *data;
    size_t bytes;
};

void *reserve_on_device(Block *block, size_t bytes);
void *reserve_pinned(Block *block, size_t bytes);
void release_on_device(Block *block);
void release_pinned(Block *block);

template <class T> T *reserve(Block *block, size_t count)
{
    return (T *)reserve_on_device(block, count * sizeof(T));
}

/* The host's side of these may be used again as soon as they return. */
void copy_bytes_to_device(char *to, const char *from, size_t bytes);
void copy_bytes_to_host(char *to, const char *from, size_t bytes);

template <class T> void copy_to_device(T *to, const T *from, size_t count)
{
    copy_bytes_to_device((char *)to, (const char *)from, count * sizeof(T));
}

template <class T> void copy_to_host(T *to, const T *from, size_t count)
{
    copy_bytes_to_host((char *)to, (const char *)from, count * sizeof(T));
}

template <class T> T *uploaded(Block *block, const T *from, size_t count)
{
    T *to = reserve<T>(block, count);
    copy_to_device(to, from, count);
    return to;
}

template <class T> T downloaded(const T *from)
{
    T value;
    copy_to_host(&value, from, 1);
    return value;
}

/* The caller frees the result. */
template <class T> T *downloaded(const T *from, size_t count)
{
    T *values = (T *)memory_allocate(count, sizeof(T));
    copy_to_host(values, from, count);
    return values;
}

template <class T> T *zeroed(Block *block, size_t count)
{
    T *data = reserve<T>(block, count);
    CHECK(cudaMemsetAsync(data, 0, count * sizeof(T), 0));
    return data;
}

void wait_for_device(void);

enum { WARP = 32, BLOCK_THREADS = 256 };

__host__ __device__ inline size_t divide_up(size_t count, size_t each) { return (count + each - 1) / each; }

/* Every kernel takes one struct. The first releases of CUDA 12 must be told the type of a kernel. */
template <class Task>
void launch(void (*kernel)(Task), size_t blocks, unsigned threads, size_t shared_bytes, Task task,
            cudaStream_t stream = 0)
{
    void *arguments[] = {&task};
    if (blocks)
        CHECK(cudaLaunchKernel<void(Task)>(kernel, dim3((unsigned)blocks), dim3(threads), arguments,
                                           shared_bytes, stream));
}

/* For a kernel that loops over own_items: enough to fill a large device, and few enough that each warp may
 * end with an atomic, or with a result for the host to combine. */
inline size_t blocks_over(size_t count)
{
    enum { MOST_BLOCKS = 1024, ITEMS_A_THREAD = 4 };
    const size_t blocks = divide_up(count, (size_t)BLOCK_THREADS * ITEMS_A_THREAD);
    return blocks < MOST_BLOCKS ? blocks : (size_t)MOST_BLOCKS;
}

inline size_t warps_over(size_t count) { return blocks_over(count) * (BLOCK_THREADS / WARP); }

template <class Task> void launch_over(void (*kernel)(Task), size_t count, Task task)
{
    launch(kernel, blocks_over(count), BLOCK_THREADS, 0, task);
}

__device__ inline size_t thread_number(void) { return (size_t)blockIdx.x * blockDim.x + threadIdx.x; }

/* The calling thread's share of a loop, for a range-based `for`. It is its own iterator. */
struct OwnItems {
    size_t item, count;
    __device__ OwnItems begin() const { return *this; }
    __device__ size_t end() const { return count; }
    __device__ bool operator!=(size_t last) const { return item < last; }
    __device__ size_t operator*() const { return item; }
    __device__ void operator++() { item += (size_t)gridDim.x * blockDim.x; }
};

__device__ inline OwnItems own_items(size_t count) { return OwnItems{thread_number(), count}; }

/* values[axis], without the index that would take the array out of registers. */
template <class T> __device__ inline T along(const T (&values)[3], int axis)
{
    const T x = values[0], y = values[1], z = values[2];
    return axis == 0 ? x : axis == 1 ? y : z;
}

/* The block's shared memory, whose size the launch gave. */
extern __shared__ float4 shared_memory[];
template <class T> __device__ inline T &shared_as(void) { return *(T *)shared_memory; }

/* In place. `scratch` is CUB's. */
void exclusive_sums(Block *scratch, unsigned long long *values, size_t count);
