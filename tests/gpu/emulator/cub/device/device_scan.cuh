/* The one call of CUB's that src/gpu makes, as a kernel of one thread. */
#pragma once

#include <cuda_runtime.h>

namespace cub
{

struct DeviceScan {
    template <class T> struct Task {
        const T *in;
        T *out;
        int count;
    };

    template <class T> static void scan(Task<T> task)
    {
        T sum = 0;
        for (int i = 0; i < task.count; i++) {
            const T value = task.in[i];
            task.out[i] = sum;
            sum += value;
        }
    }

    template <class T> static cudaError_t ExclusiveSum(void *scratch, size_t &bytes, T *in, T *out, int count)
    {
        Task<T> task = {in, out, count};
        void *arguments[] = {&task};
        bytes = 1024;
        return scratch ? cudaLaunchKernel(scan<T>, dim3(1), dim3(1), arguments, 0, NULL) : cudaSuccess;
    }
};

} // namespace cub
