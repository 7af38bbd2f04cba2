#include "analysis/projection.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/smoothing.h"
#include "core/memory.h"
#include "mpi/comm.h"
#include "mpi/exact_mean.h"

/* A body's place is its cell, plus its layer shifted by this much. */
enum { CELL_BITS = 27 };

/* Fewer bodies are objects in their own right, such as planets or a black hole, and not a sample
 * of anything. */
static const uint64_t fewest_for_grain = 100;

/* The pixels, and a margin from which bodies can still spread into them. */
typedef struct {
    size_t width, height, margin;
    int halvings;
} Grid;

/* Masses are whole numbers, whose sums do not depend on their order. */
typedef struct {
    uint64_t weight, count;
} Cell;

typedef struct {
    double tracer_mass, weight_of_mass;
} Weighing;

static Grid grid_for(const RenderSettings *settings)
{
    const int halvings = ilogb(sqrt((double)(settings->width * settings->height)) / 40);
    const size_t widest = (size_t)1 << halvings, margin = 3 * widest;
    return (Grid){(settings->width + widest - 1) / widest * widest + 2 * margin,
                  (settings->height + widest - 1) / widest * widest + 2 * margin, margin, halvings};
}

static Weighing weighing_for(const Bodies *bodies)
{
    const double mean = exact_mean(bodies->mass, NULL, (Span){0, bodies->count}),
                 typical = mean > 0 ? mean : 1;
    return (Weighing){typical, 0x1p60 / (typical * (double)comm_total(bodies->count))};
}

static uint32_t *place_bodies(const Bodies *bodies, const Layers *layers, const View *view, double period,
                              const RenderSettings *settings, Grid grid)
{
    uint32_t *places = memory_allocate(bodies->count, sizeof *places);
    const double scale = (double)settings->width / view->extent;
    const double middle[2] = {(double)grid.margin + (double)settings->width / 2,
                              (double)grid.margin + (double)settings->height / 2};
#pragma omp parallel for if (bodies->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < bodies->count; i++) {
        const double x = middle[0] + scale * view_offset(view, view->right, period, bodies, i),
                     y = middle[1] - scale * view_offset(view, view->up, period, bodies, i);
        const bool inside = x >= 0 && x < (double)grid.width && y >= 0 && y < (double)grid.height;
        places[i] = inside ? ((uint32_t)layer_of(layers, bodies, i) << CELL_BITS) +
                                 (uint32_t)y * (uint32_t)grid.width + (uint32_t)x
                           : UINT32_MAX;
    }
    return places;
}

/* Each thread looks at every body, and adds those of its own cells. */
static void deposit(const Bodies *bodies, const uint32_t *places, uint32_t layer, Weighing weighing,
                    Cell *cells, size_t cell_count)
{
#pragma omp parallel
    {
        const Span span = threads_span(cell_count);
        const uint32_t first = (layer << CELL_BITS) + (uint32_t)span.first,
                       length = (uint32_t)(span.end - span.first);
        Cell *own = memset(cells + span.first, 0, length * sizeof *cells);
        for (size_t i = 0; i < bodies->count; i++) {
            const uint32_t cell = places[i] - first;
            if (cell >= length)
                continue;
            const double mass = bodies->mass[i] > 0 ? bodies->mass[i] : weighing.tracer_mass;
            own[cell].weight += (uint64_t)(int64_t)(mass * weighing.weight_of_mass);
            own[cell].count++;
        }
    }
    comm_sum_counts(&cells->weight, 2 * cell_count);
}

static void add_layer(Projection *projection, const Cell *cells, Grid grid, const float *hue,
                      const RenderSettings *settings)
{
    const size_t cell_count = grid.width * grid.height;
    const Plane mass = {grid.width, grid.height, memory_allocate(cell_count, sizeof(float))};
    const Plane counts = {grid.width, grid.height, memory_allocate(cell_count, sizeof(float))};
    uint64_t weight = 0, count = 0;
#pragma omp parallel for reduction(+ : weight, count)
    for (size_t c = 0; c < cell_count; c++) {
        weight += cells[c].weight;
        count += cells[c].count;
        mass.values[c] = (float)(int64_t)cells[c].weight;
        counts.values[c] = (float)(int64_t)cells[c].count;
    }
    if (count > fewest_for_grain)
        projection->grain = fmax(projection->grain,
                                 ldexp((double)weight / (double)count / SMOOTHING_AREA, -2 * grid.halvings));
    smooth_adaptively(mass, counts, settings->neighbours, grid.halvings);
#pragma omp parallel for
    for (size_t y = 0; y < settings->height; y++) {
        const float *row = mass.values + (y + grid.margin) * grid.width + grid.margin;
        for (size_t x = 0, pixel = y * settings->width; x < settings->width; x++, pixel++) {
            projection->density[pixel] += row[x];
            for (int k = 0; k < 3; k++)
                projection->tinted[k][pixel] += row[x] * hue[k];
        }
    }
    free(mass.values);
    free(counts.values);
}

Projection projection_create(const Bodies *bodies, const Layers *layers, const View *view, double period,
                             const RenderSettings *settings)
{
    const Grid grid = grid_for(settings);
    const Weighing weighing = weighing_for(bodies);
    const size_t pixels = settings->width * settings->height, cell_count = grid.width * grid.height;
    Projection projection = {.unit =
                                 pow((double)settings->width / view->extent, 2) / weighing.weight_of_mass};
    const bool gathers = comm_rank() == 0;
    if (gathers) {
        projection.density = memory_zeroed(4 * pixels, sizeof(float));
        for (int k = 0; k < 3; k++)
            projection.tinted[k] = projection.density + (size_t)(k + 1) * pixels;
    }
    uint32_t *places = place_bodies(bodies, layers, view, period, settings, grid);
    Cell *cells = memory_allocate(cell_count, sizeof *cells);
    for (int layer = 0; layer < LAYER_COUNT; layer++) {
        if (!layers->bodies[layer])
            continue;
        deposit(bodies, places, (uint32_t)layer, weighing, cells, cell_count);
        if (gathers)
            add_layer(&projection, cells, grid, layer_hue(layer), settings);
    }
    free(cells);
    free(places);
    return projection;
}

void projection_free(Projection *projection)
{
    free(projection->density);
    *projection = (Projection){0};
}
