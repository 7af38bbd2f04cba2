#include "ic/sphere.h"

#include <gsl/gsl_interp.h>
#include <math.h>

#include "core/memory.h"

enum { SPEED_NODES = 256 };

typedef struct {
    Sphere sphere;
    double kept;
    double slower[SPHERE_NODES][SPEED_NODES + 1]; /* the fraction of a radius's bodies below each speed */
} Tables;

/* Over the escape speed. Nodes crowd towards 0, where the bodies of a cusp are. */
static double escape_fraction(double node) { return node * node / (SPEED_NODES * SPEED_NODES); }

/* Where a value falls in an increasing table, in nodes. */
static double locate(const double *table, size_t count, double value)
{
    const size_t below = gsl_interp_bsearch(table, value, 0, count - 1);
    return (double)below + fmax(0, (value - table[below]) / (table[below + 1] - table[below]));
}

static double value_at(const double *table, double node)
{
    const size_t below = (size_t)fmin(node, SPHERE_NODES - 2);
    return table[below] + (node - (double)below) * (table[below + 1] - table[below]);
}

static double node_holding(const Tables *tables, double fraction)
{
    const double *mass = tables->sphere.mass;
    return locate(mass, SPHERE_NODES, fraction * tables->kept * mass[SPHERE_NODES - 1]);
}

/* Speeds have the density v^2 f(depth - v^2 / 2). */
static void tabulate_speeds(const Sphere *sphere, size_t node, double *slower)
{
    const double *depth = sphere->depth, *f = sphere->distribution;
    size_t inner = node < SPHERE_NODES - 1 ? node : node - 1;
    slower[0] = 0;
    for (int s = 0; s < SPEED_NODES; s++) {
        const double q = escape_fraction(s + 0.5), energy = depth[node] * (1 - q * q);
        while (inner < SPHERE_NODES - 2 && depth[inner + 1] > energy)
            inner++;
        const double outwards = fmin(1, (depth[inner] - energy) / (depth[inner] - depth[inner + 1]));
        const double density = q * q * (f[inner] + outwards * (f[inner + 1] - f[inner]));
        slower[s + 1] = slower[s] + density * (escape_fraction(s + 1) - escape_fraction(s));
    }
    const double all = slower[SPEED_NODES]; /* 0 at the very edge, where bodies are at rest */
    for (int s = 1; s <= SPEED_NODES; s++)
        slower[s] = all > 0 ? slower[s] / all : 1;
}

static PhasePoint draw(const void *block, Draws *draws)
{
    const Tables *tables = block;
    const double node = node_holding(tables, draw_fraction(draws));
    const size_t nearby = (size_t)fmin(node + draw_fraction(draws), SPHERE_NODES - 1);
    const double q = escape_fraction(locate(tables->slower[nearby], SPEED_NODES + 1, draw_fraction(draws)));
    return draw_isotropic(draws, value_at(tables->sphere.radius, node),
                          q * sqrt(2 * value_at(tables->sphere.depth, node)));
}

double sphere_softening(double radius, uint64_t bodies) { return radius / cbrt(0.1 * (double)bodies); }

Component sphere_component(const Sphere *sphere, double kept, uint64_t bodies)
{
    Tables *tables = memory_allocate(1, sizeof *tables);
    tables->sphere = *sphere;
    tables->kept = kept;
    for (size_t node = 0; node < SPHERE_NODES; node++)
        tabulate_speeds(sphere, node, tables->slower[node]);
    const double half = value_at(sphere->radius, node_holding(tables, 0.5));
    return (Component){.bodies = bodies,
                       .mass = 1,
                       .half_mass_radius = half,
                       .softening =
                           sphere_softening(value_at(sphere->radius, node_holding(tables, 0.1)), bodies),
                       .crossing_time = crossing_time(half, 0.5),
                       .draw = draw,
                       .tables = tables};
}
