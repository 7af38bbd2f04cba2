/* meeting BLOCKS: a test of the emulator itself, in which every block waits until all have begun. */
#include <cuda_runtime.h>
#include <stdlib.h>

static __global__ void meet_kernel(unsigned *begun)
{
    if (threadIdx.x == 0)
        atomicAdd(begun, 1U);
    while (__shfl_sync(~0U, *(volatile unsigned *)begun, 0) < gridDim.x)
        __nanosleep(1);
}

int main(int, char **argv)
{
    unsigned *begun;
    void *arguments[] = {(void *)&begun};
    const dim3 blocks((unsigned)strtoul(argv[1], NULL, 10));
    return cudaMalloc((void **)&begun, sizeof *begun) || cudaMemsetAsync(begun, 0, sizeof *begun, NULL) ||
           cudaLaunchKernel(meet_kernel, blocks, dim3(32), arguments, 0, NULL);
}
