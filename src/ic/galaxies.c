#include "ic/galaxies.h"

#include <math.h>

#include "core/spans.h"
#include "ic/model.h"
#include "mpi/comm.h"

static const Model *const models[] = {[MODEL_PLUMMER] = &plummer_model};

uint64_t galaxies_body_count(const Parameters *parameters)
{
    uint64_t total = 0;
    for (size_t g = 0; g < parameters->galaxy_count; g++)
        if (__builtin_add_overflow(total, parameters->galaxies[g].bodies, &total))
            return UINT64_MAX;
    return total;
}

double galaxy_softening(const Galaxy *galaxy)
{
    return galaxy->radius * models[galaxy->model]->softening((double)galaxy->bodies);
}

/* The mean over all ranks of values of order 1 that scatter about 0. They are added as integers, in a
 * coarse and a fine part, because those sums do not depend on their order. */
static double exact_mean(const double *values, Span span, uint64_t total)
{
    uint64_t sums[2] = {0};
#pragma omp parallel for reduction(+ : sums[:2])
    for (size_t i = span.first; i < span.end; i++) {
        const double scaled = values[i] * 0x1p24;
        const int64_t coarse = llrint(scaled);
        sums[0] += (uint64_t)coarse;
        sums[1] += (uint64_t)llrint((scaled - (double)coarse) * 0x1p36);
    }
    comm_sum_counts(sums, 2);
    return ((double)(int64_t)sums[0] + (double)(int64_t)sums[1] * 0x1p-36) * 0x1p-24 / (double)total;
}

static void scale_and_centre(double *values, Span span, uint64_t total, double scale, double centre)
{
    const double mean = exact_mean(values, span, total);
#pragma omp parallel for
    for (size_t i = span.first; i < span.end; i++)
        values[i] = centre + scale * (values[i] - mean);
}

/* Fills `span` of the bodies, whose IDs are set; the galaxy's own start at `first_id`. */
static void generate(const Galaxy *galaxy, uint64_t key, uint64_t first_id, double constant, Bodies *bodies,
                     Span span)
{
#pragma omp parallel for
    for (size_t i = span.first; i < span.end; i++) {
        Draws draws = {key + (bodies->id[i] - first_id)};
        const PhasePoint point = models[galaxy->model]->draw(&draws);
        for (int k = 0; k < 3; k++) {
            bodies->position[k][i] = point.position[k];
            bodies->velocity[k][i] = point.velocity[k];
        }
        bodies->mass[i] = galaxy->mass / (double)galaxy->bodies;
        bodies->type[i] = (uint8_t)galaxy->type;
    }
    const double speed = sqrt(constant * galaxy->mass / galaxy->radius);
    for (int k = 0; k < 3; k++) {
        scale_and_centre(bodies->position[k], span, galaxy->bodies, galaxy->radius, galaxy->position[k]);
        scale_and_centre(bodies->velocity[k], span, galaxy->bodies, speed, galaxy->velocity[k]);
    }
}

Bodies *galaxies_generate(const Parameters *parameters, double gravity_constant)
{
    const Span share = span_share(galaxies_body_count(parameters), (size_t)comm_rank(), (size_t)comm_size());
    Bodies *bodies = bodies_create(share.end - share.first);
    for (size_t i = 0; i < bodies->count; i++)
        bodies->id[i] = share.first + i + 1;
    uint64_t before = 0;
    for (size_t g = 0; g < parameters->galaxy_count; g++) {
        const Galaxy *galaxy = &parameters->galaxies[g];
        const uint64_t key = random_bits(random_bits(parameters->seed) + g);
        const Span mine = span_within((Span){before, before + galaxy->bodies}, share);
        generate(galaxy, key, before + 1, gravity_constant, bodies, mine);
        before += galaxy->bodies;
    }
    return bodies;
}
