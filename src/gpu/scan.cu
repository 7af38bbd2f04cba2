#include <cub/device/device_scan.cuh>

#include "gpu/runtime.cuh"

void exclusive_sums(Block *scratch, unsigned long long *values, size_t count)
{
    size_t bytes = 0;
    CHECK(cub::DeviceScan::ExclusiveSum(NULL, bytes, values, values, (int)count));
    void *room = reserve_on_device(scratch, bytes);
    CHECK(cub::DeviceScan::ExclusiveSum(room, bytes, values, values, (int)count));
}
