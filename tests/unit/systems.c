#include "systems.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "core/random.h"
#include "mpi/comm.h"

static double uniform(size_t i, int draw) { return random_fraction(16 * i + (size_t)draw); }

static TestBody at_radius(size_t i, double radius, double mass)
{
    const double z = 2 * uniform(i, 1) - 1, across = radius * sqrt(1 - z * z),
                 angle = 2 * M_PI * uniform(i, 2);
    return (TestBody){{across * cos(angle), across * sin(angle), radius * z}, mass, 1};
}

static TestBody scaled(TestBody body, double scale, double shift)
{
    for (int k = 0; k < 3; k++)
        body.position[k] = scale * body.position[k] + shift;
    return body;
}

static TestBody plummer(size_t i, size_t n)
{
    return at_radius(i, 1 / sqrt(pow(uniform(i, 0), -2.0 / 3) - 1), 1.0 / n);
}
static TestBody cusp(size_t i, size_t n) { return at_radius(i, pow(uniform(i, 0), 2), 1.0 / n); }
static TestBody cube(size_t i, size_t n)
{
    return (TestBody){{uniform(i, 0), uniform(i, 1), uniform(i, 2)}, 1.0 / n, 1};
}
static TestBody sheet(size_t i, size_t n)
{
    return (TestBody){{uniform(i, 0), uniform(i, 1), 0}, 1.0 / n, 1};
}
static TestBody line(size_t i, size_t n) { return (TestBody){{(double)i, 0, 0}, 1.0 / n, 1}; }
static TestBody lattice(size_t i, size_t n)
{
    return (TestBody){{(int)(i % 13), (int)(i / 13 % 13), (int)(i / 169)}, 1.0 / n, 1};
}
static TestBody far_from_origin(size_t i, size_t n) { return scaled(plummer(i, n), 1, 1e9); }
static TestBody one_point(size_t i, size_t n) { return scaled(plummer(i, n), 0, 3); }
static TestBody pile(size_t i, size_t n) { return scaled(plummer(i, n), i >= 1000, 0.25); }
static TestBody escaper(size_t i, size_t n) { return i == 77 ? at_radius(i, 1e12, 1.0 / n) : plummer(i, n); }
static TestBody clump_in_void(size_t i, size_t n)
{
    return i % 100 ? scaled(plummer(i, n), 1e-3, 7) : scaled(cube(i, n), 2e6, -1e6);
}
static TestBody nested(size_t i, size_t n) { return scaled(plummer(i, n), pow(100, -(double)(i % 4)), 0.5); }
static TestBody binaries(size_t i, size_t n) { return scaled(plummer(i / 2, n), 1, 1e-9 * (double)(i % 2)); }
static TestBody knots(size_t i, size_t n)
{
    TestBody body = plummer(i / 20, n);
    for (int k = 0; k < 3; k++)
        body.position[k] += 1e-7 * uniform(i, 4 + k);
    return body;
}
static TestBody threads(size_t i, size_t n)
{
    TestBody body = plummer(i / 50, n);
    for (int k = 0; k < 3; k++)
        body.position[k] += 1e-4 * (double)(i % 50) * uniform(i / 50, 4 + k);
    return body;
}
static TestBody tracers_in_shell(size_t i, size_t n)
{
    return i % 4 ? at_radius(i, 1, 1.0 / n)
                 : (TestBody){{uniform(i, 0) / 2, uniform(i, 1) / 2, uniform(i, 2) / 2}, 0, 2};
}
static TestBody one_mass(size_t i, size_t n) { return at_radius(i, 10 * uniform(i, 0), i == n / 2); }
static TestBody no_mass(size_t i, size_t n) { return at_radius(i, (double)n, 0); }
static TestBody dominant_mass(size_t i, size_t n) { return i ? plummer(i, n) : at_radius(i, 0, 1e6); }
static TestBody sun(size_t i, size_t n) { return i ? plummer(i, n) : (TestBody){{0}, 1e3, 2}; }
static TestBody mass_decades(size_t i, size_t n)
{
    return at_radius(i, uniform(i, 0), pow(1e8, -uniform(i, 3)) / n);
}

/* The cut between two ranks falls between its two bodies. */
static TestBody straddling_binary(size_t i, size_t n)
{
    TestBody body = i < 2 ? (TestBody){{1e-8, 0.1, 0.1}, 0.01, 1} : cube(i / 2, n);
    body.position[0] *= i % 2 ? 5 : -5;
    return body;
}

static TestBody si_units(size_t i, size_t n)
{
    TestBody body = scaled(plummer(i, n), 3e20, 0);
    body.mass *= 2e42;
    return body;
}

static TestBody tiny_units(size_t i, size_t n)
{
    TestBody body = scaled(plummer(i, n), 1e-30, 0);
    body.mass *= 1e-40;
    return body;
}

static TestBody disc_in_halo(size_t i, size_t n)
{
    TestBody body = plummer(i, n);
    body.type = i == 0 ? 5 : 1 + (int)(i % 3);
    body.mass *= (double[]){0, 10, 1, 0, 0, 300}[body.type];
    body.position[2] *= body.type == 2 ? 0.02 : 1;
    return body;
}

#define ALL(length)                                    \
    {                                                  \
        length, length, length, length, length, length \
    }

const Shape shapes[] = {
    {"plummer", 3001, ALL(0.01), plummer},
    {"disc in halo", 3000, {0, 0.2, 0.01, 0.05, 0, 0.001}, disc_in_halo},
    {"heavily softened", 2500, ALL(0.7), plummer},
    {"unsoftened", 2048, ALL(0), plummer},
    {"cusp", 2500, ALL(1e-5), cusp},
    {"cube", 2000, ALL(0.001), cube},
    {"sheet", 2000, ALL(0.001), sheet},
    {"line", 1501, ALL(0.1), line},
    {"lattice", 2197, ALL(0.05), lattice},
    {"far from the origin", 2000, ALL(0.01), far_from_origin},
    {"one point", 1000, ALL(0.01), one_point},
    {"one point, unsoftened", 1000, ALL(0), one_point},
    {"pile", 2500, ALL(0.01), pile},
    {"escaper", 2000, ALL(0.01), escaper},
    {"clump in a void", 2000, ALL(1e-5), clump_in_void},
    {"nested clumps", 2400, ALL(1e-9), nested},
    {"binaries", 2000, ALL(0), binaries},
    {"knots within the softening", 1000, ALL(1e-3), knots},
    {"threads", 1000, ALL(1e-6), threads},
    {"straddling binary", 2000, ALL(1e-12), straddling_binary},
    {"tracers in a shell", 2400, ALL(0.01), tracers_in_shell},
    {"one mass", 1000, ALL(0.01), one_mass},
    {"no mass", 600, ALL(0.01), no_mass},
    {"dominant mass", 2000, ALL(1e-4), dominant_mass},
    {"sun of its own type", 1500, {0, 1e-3, 1e-9}, sun},
    {"masses over eight decades", 2000, ALL(0.001), mass_decades},
    {"SI units", 2000, ALL(3e18), si_units},
    {"tiny units", 2000, ALL(1e-32), tiny_units},
    {"just above the direct sum", 513, ALL(0.01), plummer},
    {"fewer bodies than ranks", 2, ALL(0.01), plummer},
    {"one body", 1, ALL(0.01), plummer},
};
const int shape_count = sizeof shapes / sizeof *shapes;

TestSystem system_create(const Shape *shape)
{
    TestSystem system = {.bodies = memory_allocate(shape->count, sizeof(TestBody)), .count = shape->count};
    for (size_t i = 0; i < shape->count; i++)
        system.bodies[i] = shape->body(i, shape->count);
    return system;
}

Bodies *system_deal(const TestSystem *system)
{
    const size_t rank = (size_t)comm_rank(), ranks = (size_t)comm_size();
    Bodies *bodies = bodies_create((system->count + ranks - 1 - rank) / ranks);
    for (size_t i = 0; i < bodies->count; i++) {
        const TestBody *body = &system->bodies[rank + i * ranks];
        bodies->id[i] = FIRST_ID + rank + i * ranks;
        bodies->mass[i] = body->mass;
        bodies->type[i] = (uint8_t)body->type;
        for (int k = 0; k < 3; k++)
            bodies->velocity[k][i] = 0;
    }
    system_move(system, bodies);
    return bodies;
}

void system_move(const TestSystem *system, Bodies *bodies)
{
    for (size_t i = 0; i < bodies->count; i++)
        for (int k = 0; k < 3; k++)
            bodies->position[k][i] = system->bodies[bodies->id[i] - FIRST_ID].position[k];
}

typedef struct {
    double per_distance,
        depth; /* the acceleration over the distance, and minus the potential, of unit mass */
} Law;

/* The spline as Springel, Yoshida & White (2001, appendix A) write it. */
static Law law(Kernel kernel, double r, double softening)
{
    const double h = 2.8 * softening, q = r / h;
    if (kernel == KERNEL_PLUMMER || !(q < 1)) {
        const double s = kernel == KERNEL_PLUMMER ? sqrt(r * r + softening * softening) : r;
        return s > 0 ? (Law){1 / (s * s * s), 1 / s} : (Law){0, 0};
    }
    if (q < 0.5)
        return (Law){(32.0 / 3 + q * q * (32 * q - 38.4)) / (h * h * h),
                     (2.8 - q * q * (16.0 / 3 + q * q * (6.4 * q - 9.6))) / h};
    return (Law){(64.0 / 3 - 48 * q + 38.4 * q * q - 32.0 / 3 * q * q * q - 1 / (15 * q * q * q)) /
                     (h * h * h),
                 (3.2 - 1 / (15 * q) - q * q * (32.0 / 3 + q * (-16 + q * (9.6 - 32.0 / 15 * q)))) / h};
}

/* Ewald's sum as Hernquist, Bouchet & Suto (1991) write it. ALPHA is over the side of the box. */
#define ALPHA 9.5
enum { WAVES = 15, ACROSS = 2 * WAVES + 1 };
typedef double complex Waves[WAVES + 1][ACROSS][ACROSS];

static Law less_long_range(Law unit, double r, double box)
{
    const double alpha = ALPHA / box, x = alpha * r;
    if (r >= box / 2)
        return (Law){0, 0};
    const double smooth = x > 1e-4 ? erf(x) / r : M_2_SQRTPI * alpha * (1 - x * x / 3);
    const double slope = x > 1e-4 ? (smooth - M_2_SQRTPI * alpha * exp(-x * x)) / (r * r)
                                  : M_2_SQRTPI * alpha * alpha * alpha * 2 / 3;
    return (Law){unit.per_distance - slope, unit.depth - smooth};
}

static void phases_of(const TestBody *body, double box, double complex phase[3][ACROSS])
{
    for (int k = 0; k < 3; k++)
        for (int n = -WAVES; n <= WAVES; n++)
            phase[k][n + WAVES] = cexp(2 * M_PI * I * n * remainder(body->position[k], box) / box);
}

/* The depth of the potential, in the waves whose first index is not negative. */
static Waves *waves_of(const TestSystem *system, const GravitySettings *settings)
{
    Waves *waves = memory_zeroed(1, sizeof *waves);
    for (const TestBody *body = system->bodies; body < system->bodies + system->count; body++) {
        double complex phase[3][ACROSS];
        phases_of(body, settings->box, phase);
        for (int x = 0; x <= WAVES; x++)
            for (int y = 0; y < ACROSS; y++)
                for (int z = 0; z < ACROSS; z++)
                    (*waves)[x][y][z] += body->mass * phase[0][x + WAVES] * phase[1][y] * phase[2][z];
    }
    for (int x = 0; x <= WAVES; x++)
        for (int y = -WAVES; y <= WAVES; y++)
            for (int z = -WAVES; z <= WAVES; z++) {
                const double n2 = x * x + y * y + z * z, spread = M_PI * M_PI / (ALPHA * ALPHA);
                (*waves)[x][y + WAVES][z + WAVES] *= settings->constant / (M_PI * settings->box) *
                                                     (x ? 2 : 1) *
                                                     (n2 > 0 ? exp(-spread * n2) / n2 : -spread);
            }
    return waves;
}

/* Returns the depth. */
static double add_waves(Waves waves, const TestBody *body, double box, double acceleration[3])
{
    double complex phase[3][ACROSS];
    double depth = 0;
    phases_of(body, box, phase);
    for (int x = 0; x <= WAVES; x++)
        for (int y = 0; y < ACROSS; y++)
            for (int z = 0; z < ACROSS; z++) {
                const double complex wave =
                    waves[x][y][z] * conj(phase[0][x + WAVES] * phase[1][y] * phase[2][z]);
                const double slope = 2 * M_PI / box * cimag(wave);
                depth += creal(wave);
                acceleration[0] += slope * x;
                acceleration[1] += slope * (y - WAVES);
                acceleration[2] += slope * (z - WAVES);
            }
    return depth;
}

typedef struct {
    double force, potential, type;
} BodyError;

static double apart(double from, double to, double box)
{
    return box > 0 ? remainder(to - from, box) : to - from;
}

static BodyError error_of(const TestSystem *system, const GravitySettings *settings, Waves *waves,
                          const Bodies *bodies, size_t i)
{
    const TestBody *self = &system->bodies[bodies->id[i] - FIRST_ID];
    const double box = settings->box,
                 near = box > 0 ? box * fmin(4 / cbrt((double)system->count), 0.5) : INFINITY;
    const double per_scale = system->split_scale > 0 ? 1 / system->split_scale : box > 0 ? 1 / box : 0;
    double exact[3] = {0}, depth = 0, depths = settings->constant * self->mass * per_scale,
           pull = 16 * depths * per_scale;
    for (const TestBody *other = system->bodies; other < system->bodies + system->count; other++) {
        const double x = apart(self->position[0], other->position[0], box),
                     y = apart(self->position[1], other->position[1], box),
                     z = apart(self->position[2], other->position[2], box), r = sqrt(x * x + y * y + z * z);
        const double own = settings->softening[self->type], theirs = settings->softening[other->type];
        const double mass = settings->constant * other->mass;
        Law unit = other == self ? (Law){0, 0} : law(settings->kernel, r, own > theirs ? own : theirs);
        pull += r < near ? mass * unit.per_distance * r : 0;
        depths += mass * (fmax(unit.depth, r == 0 ? per_scale : box > 0 ? 1 / box : 0));
        unit = box > 0 ? less_long_range(unit, r, box) : unit;
        exact[0] += mass * unit.per_distance * x;
        exact[1] += mass * unit.per_distance * y;
        exact[2] += mass * unit.per_distance * z;
        depth += mass * unit.depth;
    }
    depth += waves ? add_waves(*waves, self, box, exact) : 0;
    double size = 0, difference = 0;
    for (int k = 0; k < 3; k++) {
        size = hypot(size, exact[k]);
        difference = hypot(difference, bodies->acceleration[k][i] - exact[k]);
    }
    size = fmax(size, fmax(1e-3, 3e-7 / settings->accuracy) * pull);
    const double offset = fabs(bodies->potential[i] + depth);
    return (BodyError){difference == 0 ? 0 : difference / size, offset == 0 ? 0 : offset / depths,
                       self->type};
}

static int worst_first(const void *a, const void *b)
{
    const double x = ((const BodyError *)a)->force, y = ((const BodyError *)b)->force;
    return (x < y) - (x > y);
}

Errors system_errors(const TestSystem *system, const GravitySettings *settings, const Bodies *bodies,
                     int level)
{
    BodyError *own = memory_allocate(bodies->count, sizeof *own);
    Waves *waves = settings->box > 0 ? waves_of(system, settings) : NULL;
    size_t count = 0, of_type[TYPE_COUNT] = {0}, seen[TYPE_COUNT] = {0};
    for (size_t i = 0; i < bodies->count; i++)
        if (bodies->level[i] >= level)
            own[count++] = error_of(system, settings, waves, bodies, i);
    free(waves);
    Gathered gathered = comm_gather(own, count, sizeof *own);
    BodyError *all = gathered.data, *end = all + gathered.start[comm_size()];
    qsort(all, (size_t)(end - all), sizeof *all, worst_first);
    Errors errors = {0};
    for (const BodyError *e = all; e < end; e++) {
        of_type[(int)e->type]++;
        errors.worst = isnan(e->force) ? INFINITY : fmax(errors.worst, e->force);
        errors.potential = isnan(e->potential) ? INFINITY : fmax(errors.potential, e->potential);
    }
    for (const BodyError *e = all; e < end; e++)
        if (seen[(int)e->type]++ == of_type[(int)e->type] / 100)
            errors.p99 = fmax(errors.p99, e->force);
    gathered_free(&gathered);
    free(own);
    return errors;
}
