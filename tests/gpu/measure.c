/* gpu-measure [LOWEST HIGHEST [SWEPT]]: times the GPU solver from 2^LOWEST to 2^HIGHEST bodies, and tries its
 * tunings on 2^SWEPT of them, or not at all if that is 0. Tables are printed row by row. */
#include <unistd.h>

#include "../unit/systems.h"
#include "core/random.h"
#include "device.h"
#include "integrators/integrator.h"

/* The tests and the build come on top of this. */
#define MOST_SECONDS 150

enum { REPEATS = 3, DEVICE_BYTES_A_BODY = 135, HOST_BYTES_A_BODY = 200 };

static TestBody in_sphere(size_t i, double radius)
{
    const double z = 2 * random_fraction(3 * i + 1) - 1, angle = 2 * M_PI * random_fraction(3 * i + 2);
    const double across = radius * sqrt(1 - z * z);
    return (TestBody){{across * cos(angle), across * sin(angle), radius * z}, 1, 1};
}

static TestBody plummer(size_t i, size_t count)
{
    (void)count;
    return in_sphere(i, 1 / sqrt(pow(0.999 * random_fraction(3 * i), -2.0 / 3) - 1));
}

static TestBody hernquist(size_t i, size_t count)
{
    (void)count;
    const double root = sqrt(0.98 * random_fraction(3 * i));
    return in_sphere(i, root / (1 - root));
}

static TestBody cube(size_t i, size_t count)
{
    (void)count;
    return (TestBody){{random_fraction(3 * i), random_fraction(3 * i + 1), random_fraction(3 * i + 2)}, 1, 1};
}

static const Shape inputs[] = {{"plummer", 0, {0, 0.01}, plummer},
                               {"cusp", 0, {0, 0.002}, hernquist},
                               {"uniform", 0, {0, 0.0005}, cube}};

static Bodies *make_bodies(const Shape *shape, size_t count)
{
    Bodies *bodies = bodies_create(count);
#pragma omp parallel for
    for (size_t i = 0; i < count; i++) {
        const TestBody body = shape->body(i, count);
        for (int k = 0; k < 3; k++) {
            bodies->position[k][i] = body.position[k];
            bodies->velocity[k][i] = 0;
        }
        bodies->mass[i] = body.mass / (double)count;
        bodies->type[i] = (uint8_t)body.type;
        bodies->id[i] = i;
    }
    return bodies;
}

typedef struct {
    double seconds, step_seconds, p99, bytes;
    Timers phases;
    WalkReport walk;
} Measurement;

static void require(bool done, const Error *error)
{
    if (!done)
        stop_with(error->message);
}

/* The best of a few steps in which all bodies are active. The first, which uploads them, is not the best. */
static double time_steps(const Gpu *gpu, System system)
{
    system.time = &(TimeSettings){.adaptive = true, .step = 1e-5, .eta = 0.012};
    Integrator *integrator = integrator_create(&system);
    integrator->may_reside = true;
    double best = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        Error error = {0};
        const double start = omp_get_wtime();
        integrator_begin_stride(integrator, system.time->step);
        while (!integrator_arrived(integrator))
            require(integrator->advance(integrator, &error), &error);
        gpu->wait();
        best = fmin(best, omp_get_wtime() - start);
    }
    integrator->destroy(integrator);
    return best;
}

static Measurement measure(Gpu *gpu, const Shape *shape, Bodies *bodies, bool with_steps)
{
    GravitySettings settings = {.device = DEVICE_GPU, .accuracy = 1e-3, .constant = 1};
    memcpy(settings.softening, shape->softening, sizeof settings.softening);
    Timers timers = timers_start();
    Error error = {0};
    gpu->peak_bytes = 0;
    Gravity *gravity = gravity_create(&settings, bodies, &timers, &error);
    require(gravity && gravity_compute(gravity, (GravityRequest){.resident = true}, &error), &error);
    Measurement best = {.seconds = INFINITY, .p99 = gravity_state(gravity)->error.p99};
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        timers = timers_start();
        const double start = timers.mark;
        require(gravity_compute(gravity, (GravityRequest){.resident = true}, &error), &error);
        if (timers.mark - start < best.seconds) {
            best.seconds = timers.mark - start;
            best.phases = timers;
        }
    }
    best.walk = gpu->latest;
    if (with_steps)
        best.step_seconds = time_steps(gpu, (System){NULL, &settings, bodies, gravity, &timers});
    best.bytes = (double)gpu->peak_bytes;
    gravity_destroy(gravity);
    return best;
}

static bool fits(const Gpu *gpu, size_t count)
{
    return count * DEVICE_BYTES_A_BODY < gpu->capacity &&
           count * HOST_BYTES_A_BODY < (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}

static void print_timings(Gpu *gpu, int power, double deadline)
{
    const size_t count = (size_t)1 << power;
    for (const Shape *shape = inputs; shape < inputs + sizeof inputs / sizeof *inputs; shape++) {
        printf("%-8s 2^%-3d", shape->name, power);
        if (!fits(gpu, count) || omp_get_wtime() > deadline) {
            printf(" skipped: no %s for it\n", fits(gpu, count) ? "time" : "memory");
            continue;
        }
        Bodies *bodies = make_bodies(shape, count);
        const Measurement m = measure(gpu, shape, bodies, true);
        const double *phase = m.phases.seconds;
        printf("%9.3f %8.3f %8.3f %8.3f %9.3f %10.4g %9.1e %8.0f %10.2f\n", 1e3 * m.seconds,
               1e3 * phase[PHASE_DOMAINS], 1e3 * phase[PHASE_BUILD], 1e3 * phase[PHASE_MOMENTS],
               1e3 * phase[PHASE_WALK], 1e-6 * (double)count / m.seconds, m.p99, m.bytes / (double)count,
               m.step_seconds / m.seconds);
        bodies_destroy(bodies);
    }
}

static void print_tuning(Gpu *gpu, GpuTuning tuning, Bodies *bodies, double deadline)
{
    printf("%7u %7u %4u %6u %9g %5u", tuning.batches, tuning.largest_batch, tuning.sink_leaf, tuning.levels,
           tuning.submerged, tuning.spare_jobs);
    if (omp_get_wtime() > deadline) {
        puts(" skipped: no time for it");
        return;
    }
    gpu->tuning = tuning;
    const Measurement m = measure(gpu, &inputs[0], bodies, false);
    printf(" %9.3f %8.1e", 1e3 * m.phases.seconds[PHASE_WALK], m.p99);
    for (int kind = 0; kind < STEP_KINDS; kind++)
        printf(" %7.3f", (double)m.walk.steps[kind] / (double)bodies->count);
    printf(" %9llu\n", m.walk.handovers);
}

static void sweep(Gpu *gpu, int power, double deadline)
{
    printf("\nTunings on a Plummer sphere of 2^%d bodies, the default first, with the warps' steps for each "
           "body\n"
           "batches largest leaf levels submerged spare   walk ms      p99    sink far_test    m2l     p2l  "
           "gather near_test "
           "nearest"
           "   m2p    quad    load   plain special  spline handovers\n",
           power);
    Bodies *bodies = make_bodies(&inputs[0], (size_t)1 << power);
    const GpuTuning usual = gpu->tuning;
    GpuTuning tuning = usual;
    print_tuning(gpu, usual, bodies, deadline);
    for (tuning.sink_leaf = 16; tuning.sink_leaf <= 32; tuning.sink_leaf *= 2)
        for (tuning.levels = 1; tuning.levels <= 3; tuning.levels++)
            if (tuning.sink_leaf != usual.sink_leaf || tuning.levels != usual.levels)
                print_tuning(gpu, tuning, bodies, deadline);
    tuning = usual;
    for (tuning.submerged = 0.5F; tuning.submerged <= 8; tuning.submerged *= 2)
        print_tuning(gpu, tuning, bodies, deadline);
    tuning = usual;
    for (tuning.spare_jobs = 16; tuning.spare_jobs <= 256; tuning.spare_jobs *= 16)
        print_tuning(gpu, tuning, bodies, deadline);
    tuning = usual;
    tuning.batches = 1;
    for (tuning.largest_batch = 256; tuning.largest_batch <= 4096; tuning.largest_batch *= 2)
        print_tuning(gpu, tuning, bodies, deadline);
    gpu->tuning = usual;
    bodies_destroy(bodies);
}

static int power_from(const char *word)
{
    char *end;
    const long power = strtol(word, &end, 10);
    if (*end || power < 0 || power > 30)
        stop_with("usage: gpu-measure [LOWEST HIGHEST [SWEPT]], each a power of two up to 30");
    return (int)power;
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    const int lowest = argc > 1 ? power_from(argv[1]) : 17, highest = argc > 2 ? power_from(argv[2]) : 26;
    int swept = argc > 3 ? power_from(argv[3]) : highest < 24 ? highest : 24;
    Gpu *gpu = device_or_exit();
    const double start = omp_get_wtime();
    printf("%s, %.0f GB; accuracy 1e-3, bodies resident, times in ms\n"
           "input    bodies    total   bounds    build  moments      walk  million/s       p99  B/body "
           "step/force\n",
           gpu->name, 1e-9 * (double)gpu->capacity);
    for (int power = lowest; power <= highest; power += 2 - power % 2)
        print_timings(gpu, power, start + 0.7 * MOST_SECONDS);
    while (swept > 0 && !fits(gpu, (size_t)1 << swept))
        swept--;
    if (swept > 0)
        sweep(gpu, swept, start + MOST_SECONDS);
    return EXIT_SUCCESS;
}
