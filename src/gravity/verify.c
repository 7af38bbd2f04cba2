#include "gravity/verify.h"

#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "gravity/sample.h"
#include "mpi/comm.h"

/* A core needs about a second for these among 2^25 bodies. */
enum { VERIFY_SAMPLE = 64 };

/* Of sums in double precision that differ only in their order. */
#define EXACT_ERROR 1e-9

/* The mean error of a sound solver is far below this, even before its finer checks have set the tolerance. */
static double allowed_error(const GravitySettings *settings, Solver solver)
{
    return solver == SOLVER_DIRECT ? EXACT_ERROR
           : solver == SOLVER_FMM  ? 3 * fmax(settings->accuracy, 1e-3)
                                   : settings->theta * settings->theta / 2 + settings->accuracy;
}

/* Against the summed sizes of the contributions, which no cancellation makes small. */
static double force_error(const double acceleration[3], const ExactForce *exact)
{
    double difference = 0;
    for (int k = 0; k < 3; k++)
        difference = hypot(difference, acceleration[k] - exact->acceleration[k]);
    return exact->pull > 0 ? difference / exact->pull : 0;
}

static double potential_error(double potential, const ExactForce *exact)
{
    return exact->potential < 0 ? fabs(potential / exact->potential - 1) : 0;
}

bool verify_gpu(const Direct *direct, Solver solver, bool meshed, Error *error)
{
    residence_fetch(direct->residence);
    Direct on_cpu = *direct;
    on_cpu.residence = &(Residence){.bodies = direct->bodies};
    Sample sample = sample_draw(&on_cpu, VERIFY_SAMPLE, INFINITY, 0);
    ExactForce *on_gpu = memory_allocate(sample.count, sizeof *on_gpu);
    direct_sample_double(direct, direct->bodies, sample.index, sample.count, on_gpu);
    enum { SUMS, RESULTS, COUNT };
    double totals[] = {[COUNT] = (double)sample.count};
    for (size_t s = 0; s < sample.count; s++) {
        const Bodies *bodies = direct->bodies;
        const uint32_t i = sample.index[s];
        const ExactForce *exact = &sample.exact[s];
        const double result[3] = {bodies->acceleration[0][i], bodies->acceleration[1][i],
                                  bodies->acceleration[2][i]};
        totals[SUMS] +=
            force_error(on_gpu[s].acceleration, exact) + potential_error(on_gpu[s].potential, exact);
        totals[RESULTS] += force_error(result, exact) + potential_error(bodies->potential[i], exact);
    }
    free(on_gpu);
    sample_free(&sample);
    const double allowed[] = {[SUMS] = EXACT_ERROR, [RESULTS] = allowed_error(direct->settings, solver)};
    comm_sum(totals, COUNT + 1);
    for (int kind = SUMS; kind <= (meshed ? SUMS : RESULTS); kind++)
        if (!(totals[kind] <= allowed[kind] * totals[COUNT]))
            return error_failure(
                error,
                "the GPU's %s differ from exact sums on the CPU by %.2g on average, where %.2g "
                "is allowed; run make gpu-check on its node, or use gravity.device = cpu",
                kind == SUMS ? "exact sums" : "first forces", totals[kind] / totals[COUNT], allowed[kind]);
    return true;
}
