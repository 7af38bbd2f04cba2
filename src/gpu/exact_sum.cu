/* The direct sum in double precision. A thread adds one slice of the sources to one target,
 * and the slices are then summed in order. */
#include "gpu/replica.cuh"

/* There are enough slices for about this many threads, unless they would be shorter than that. */
enum { THREADS_WANTED = 1 << 18, SHORTEST_SLICE = 1024, TARGET_THREADS = 64 };

struct Summing {
    double *position[3], *mass;
    Span run;
    double softening;
    Kernel kernel;
    const Target *targets;
    size_t count, slices;
    ExactSum *sums; /* a row of `count` for the totals, and one for each slice */
};

static __global__ void __launch_bounds__(TARGET_THREADS) slice_kernel(Summing task)
{
    const size_t slice = blockIdx.x % task.slices,
                 t = blockIdx.x / task.slices * TARGET_THREADS + threadIdx.x;
    if (t >= task.count)
        return;
    const Target target = task.targets[t];
    const double softening = fmax(task.softening, target.softening), reach = SPLINE_REACH * softening;
    const double core2 = task.kernel == KERNEL_PLUMMER ? softening * softening : 0;
    const double close2 = task.kernel == KERNEL_PLUMMER ? 2 * core2 : reach * reach;
    const size_t length = span_length(task.run), end = task.run.first + (slice + 1) * length / task.slices;
    ExactSum sum = {};
#pragma unroll 2
    for (size_t j = task.run.first + slice * length / task.slices; j < end; j++) {
        double offset[3], r2 = core2;
        for (int k = 0; k < 3; k++) {
            offset[k] = task.position[k][j] - target.position[k];
            r2 += offset[k] * offset[k];
        }
        if (r2 <= close2) {
            exact_add_pair(task.position, task.mass, j, softening, task.kernel, &target, &sum);
            continue;
        }
        const double u = rsqrt(r2), mu = task.mass[j] * u, size = mu * u, f = size * u;
        for (int k = 0; k < 3; k++)
            sum.acceleration[k] += f * offset[k];
        sum.potential += mu;
        sum.pull += size;
    }
    task.sums[(slice + 1) * task.count + t] = sum;
}

enum { SUM_SIZE = sizeof(ExactSum) / sizeof(double) };

static __global__ void total_kernel(Summing task)
{
    double *numbers = (double *)task.sums;
    const size_t row = task.count * SUM_SIZE;
    for (const size_t n : own_items(row)) {
        double total = numbers[n];
        for (size_t slice = 1; slice <= task.slices; slice++)
            total += numbers[slice * row + n];
        numbers[n] = total;
    }
}

void replica_exact_sum(Replica *replica, Span run, double softening, Kernel kernel, const Target *targets,
                       ExactSum *sums, size_t count)
{
    if (count == 0)
        return;
    const Columns &bodies = replica->columns;
    const size_t wanted = divide_up(THREADS_WANTED, count),
                 most = divide_up(span_length(run), SHORTEST_SLICE);
    const size_t slices = wanted < most ? wanted : most;
    const Summing task = {{bodies.position[0], bodies.position[1], bodies.position[2]},
                          bodies.mass,
                          run,
                          softening,
                          kernel,
                          uploaded(&replica->question, targets, count),
                          count,
                          slices,
                          reserve<ExactSum>(&replica->answer, (slices + 1) * count)};
    copy_to_device(task.sums, sums, count);
    launch(slice_kernel, slices * divide_up(count, TARGET_THREADS), TARGET_THREADS, 0, task);
    launch_over(total_kernel, count * SUM_SIZE, task);
    copy_to_host(sums, task.sums, count);
}
