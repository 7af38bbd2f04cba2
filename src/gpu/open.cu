/* Finding a device, and telling a node that has none from one whose driver is broken. */
#include "gpu/replica.cuh"

#include <glob.h>

static bool is_busy(void)
{
    const cudaError_t status = cudaStreamQuery(0);
    if (status == cudaErrorNotReady) {
        cudaGetLastError(); /* or CUB might take it for a failure of its own */
        return true;
    }
    check_call(status, "cudaStreamQuery");
    return false;
}

Gpu gpu = {
    .name = "",
    .tuning = {.batches = 2048,
               .largest_batch = 1024,
               .sink_leaf = 32,
               .levels = 2,
               .kept_room = 4096,
               .piece_bytes = 8 << 20,
               .submerged = 3,
               .spare_jobs = 0,
               .stub_bodies = 512},
    .latest = {},
    .capacity = 0,
    .bytes = 0,
    .peak_bytes = 0,
    .published_subtrees = 0,
    .create = replica_create,
    .destroy = replica_destroy,
    .upload = replica_upload,
    .upload_results = replica_upload_results,
    .fetch = replica_fetch,
    .bounds = replica_bounds,
    .wrap = replica_wrap,
    .build = replica_build,
    .refit = replica_refit,
    .select = replica_select,
    .start_walk = replica_start_walk,
    .is_busy = is_busy,
    .wait = wait_for_device,
    .publish = replica_publish,
    .publish_below = replica_publish_below,
    .lend_masses = replica_lend_masses,
    .upload_mesh = replica_upload_mesh,
    .add_mesh = replica_add_mesh,
    .remember = replica_remember,
    .mark = replica_mark,
    .peek = replica_peek,
    .exact_sum = replica_exact_sum,
    .list_heavies = replica_list_heavies,
    .choose_levels = replica_choose_levels,
    .deepen = replica_deepen,
    .kick = replica_kick,
    .drift = replica_drift,
    .sum_for_mesh = replica_sum_for_mesh,
    .kick_by_mesh = replica_kick_by_mesh,
    .sum_terms = replica_sum_terms,
    .survey = replica_survey,
    .read_set = replica_read_set,
};

static bool has_device_files(void)
{
    glob_t found;
    const bool any = glob("/dev/nvidia[0-9]*", 0, NULL, &found) == 0;
    globfree(&found);
    return any;
}

/* The runtime says the same of a driver that is too old and of none at all, and a login node may have the
 * driver's library, or the toolkit's stub of it, without any card. */
static bool means_no_device(cudaError_t status)
{
    int version = 0;
    const bool no_driver = cudaDriverGetVersion(&version) != cudaSuccess || version == 0;
    const bool unreachable = status == cudaErrorInsufficientDriver || status == cudaErrorStubLibrary;
    return status == cudaErrorNoDevice || (unreachable && no_driver && !has_device_files());
}

struct Probe {
    int unused;
};

static __global__ void probe_kernel(Probe) {}

/* Whether the device takes a context, and has code in this build. */
static cudaError_t try_device(int device)
{
    cudaDeviceProp properties;
    cudaError_t status = cudaGetDeviceProperties(&properties, device);
    if (status != cudaSuccess)
        return status;
    snprintf(gpu.name, sizeof gpu.name, "%.200s, device %d", properties.name, device);
    gpu.capacity = properties.totalGlobalMem;
    Probe probe = {};
    void *arguments[] = {&probe};
    if ((status = cudaSetDevice(device)) != cudaSuccess ||
        (status = cudaLaunchKernel<void(Probe)>(probe_kernel, dim3(1), dim3(1), arguments, 0, 0)) !=
            cudaSuccess)
        return status;
    return cudaStreamSynchronize(0);
}

Gpu *gpu_open(size_t place_on_node, bool required, Error *error)
{
    int count = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess ? count == 0 : means_no_device(status)) {
        if (required)
            error_record(
                error, STATUS_BAD_INPUT,
                "gravity.device = gpu, but no CUDA device is visible on this node; ask the scheduler "
                "for one and check CUDA_VISIBLE_DEVICES, or use gravity.device = cpu");
        return NULL;
    }
    if (status != cudaSuccess) {
        error_record(error, STATUS_FAILED,
                     "the NVIDIA driver on this node cannot be used: %s; this build needs one for CUDA %d. "
                     "Check it with nvidia-smi, or use gravity.device = cpu",
                     cudaGetErrorString(status), CUDART_VERSION / 1000);
        return NULL;
    }
    const int device = (int)(place_on_node % (size_t)count);
    if ((status = try_device(device)) != cudaSuccess) {
        error_record(error, STATUS_FAILED, "GPU %d cannot be used: %s; %s, or use gravity.device = cpu",
                     device, cudaGetErrorString(status),
                     status == cudaErrorNoKernelImageForDevice
                         ? "build with a toolkit and CUDA_ARCHITECTURES that suit it"
                         : "check with nvidia-smi that it has free memory and that ranks may share it");
        return NULL;
    }
    return &gpu;
}
