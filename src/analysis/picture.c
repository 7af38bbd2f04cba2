#include "analysis/picture.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/lettering.h"
#include "analysis/log_histogram.h"
#include "analysis/projection.h"
#include "analysis/results.h"
#include "core/memory.h"
#include "core/quantity.h"
#include "io/staged_file.h"
#include "mpi/comm.h"
#include "mpi/exact_mean.h"

/* The very peak of a cusp would depend on the size of the pixels, so this looks at the brightest few percent
 * of the mass. It leaves room for galaxies that overlap or contract later. 0 for an empty picture. */
static double white_level(const Projection *projection, size_t pixels)
{
    LogHistogram densities;
    histogram_start(&densities, 0x1p40);
    for (size_t p = 0; p < pixels; p++)
        densities.weights[histogram_bin(&densities, projection->density[p])] +=
            (uint64_t)projection->density[p];
    return 2 * histogram_quantile(&densities, 0.9) * projection->unit;
}

/* Black hides the blotches that stray bodies would make. */
static void expose(View *view, const Projection *projection, const RenderSettings *settings)
{
    view->brightest = settings->brightest > 0 ? settings->brightest
                                              : white_level(projection, settings->width * settings->height);
    const double resolved = log10(view->brightest / (6 * projection->grain * projection->unit));
    view->decades = settings->decades > 0 ? settings->decades : fmax(2, fmin(resolved, 5.5));
}

/* A universe starts smooth, so its first frame says nothing of the contrast to come. */
static void expose_universe(View *view, const Snapshot *snapshot, double mass, const RenderSettings *settings)
{
    const double mean = mass / pow(snapshot->header.box_size, 2);
    view->brightest = settings->brightest > 0 ? settings->brightest : 25 * mean;
    view->decades = settings->decades > 0 ? settings->decades : 2;
}

/* From black, through the mean hue of what lies there, to white. */
static void paint(Image image, const Projection *projection, double brightest, double decades)
{
    const float white = (float)(brightest / projection->unit), black = white * (float)pow(10, -decades);
    const float steepness = (float)(1 / (decades * M_LN10));
#pragma omp parallel for
    for (size_t p = 0; p < image.width * image.height; p++) {
        const float density = projection->density[p];
        if (density <= black)
            continue;
        const float level = density < white ? 1 + steepness * logf(density / white) : 1;
        const float glow = level * (0.9F + level * (1.1F - level)), pale = level * level * level;
        for (int k = 0; k < 3; k++) {
            const float hue = projection->tinted[k][p] / density, value = glow * (hue + (1 - hue) * pale);
            image.rgb[3 * p + (size_t)k] = (uint8_t)(value < 1 ? 255 * value + 0.5F : 255);
        }
    }
}

/* In one unit and to the same decimals throughout a run. */
static char *time_caption(const SnapshotHeader *header, double end)
{
    if (header->comoving)
        return memory_printf("a = %.3f", header->time);
    const double longest = fmax(fabs(header->time), fabs(end)), typical = longest > 0 ? longest : 1;
    const ShownUnit unit = unit_for_showing(typical, DIMENSION_TIME, header->units);
    const int magnitude = (int)floor(log10(typical * unit.factor) + 1e-9);
    if (abs(magnitude) > 4)
        return memory_printf("t = %.2e %s", header->time * unit.factor, unit.symbol);
    return memory_printf("t = %.*f %s", magnitude < 2 ? 2 - magnitude : 0, header->time * unit.factor,
                         unit.symbol);
}

/* The greatest of 1, 2 or 5 times a power of ten. */
static double round_down(double value)
{
    const double power = pow(10, floor(log10(value) + 1e-9)), leading = value / power + 1e-6;
    return power * (leading >= 5 ? 5 : leading >= 2 ? 2 : 1);
}

static void annotate(Image image, const View *view, const SnapshotHeader *header, double end)
{
    const double size = fmax(8, sqrt((double)(image.width * image.height)) / 56), inset = 1.6 * size;
    char *caption = time_caption(header, end);
    draw_text(image, (Spot){inset, inset + size}, size, caption);
    free(caption);

    const ShownUnit unit = unit_for_showing(view->extent / 5, DIMENSION_LENGTH, header->units);
    const double length = round_down(view->extent / 5 * unit.factor);
    const double span = length / unit.factor / view->extent * (double)image.width,
                 y = floor((double)image.height - inset) + 0.5;
    draw_line(image, (Spot){inset, y}, (Spot){inset + span, y}, fmax(1, size / 9));
    caption = memory_printf("%g%s%s%s", length, *unit.symbol ? " " : "", unit.symbol,
                            header->comoving && *unit.symbol ? "/h" : "");
    draw_text(image, (Spot){inset + fmax(0, span - text_width(size, caption)) / 2, y - 0.7 * size}, size,
              caption);
    free(caption);
}

bool picture_draw(View *view, const Snapshot *snapshot, const Parameters *parameters, Png *png, Error *error)
{
    const RenderSettings *settings = &parameters->render;
    const Layers layers = layers_choose(snapshot->bodies, settings);
    *png = (Png){0};
    if (!view_aim(view, snapshot, &layers, parameters, error))
        return false;
    const double mass =
        snapshot->header.comoving ? exact_total(snapshot->bodies->mass, snapshot->bodies->count) : 0;
    Projection projection = projection_create(snapshot->bodies, &layers, view,
                                              view_period(&snapshot->header, parameters), settings);
    if (projection.density) {
        const size_t pixels = settings->width * settings->height;
        if (view->brightest == 0 && snapshot->header.comoving && snapshot->header.box_size > 0)
            expose_universe(view, snapshot, mass, settings);
        if (view->brightest == 0)
            expose(view, &projection, settings);
        const Image image = {settings->width, settings->height, memory_zeroed(pixels, 3)};
        paint(image, &projection, view->brightest, view->decades);
        if (settings->annotate)
            annotate(image, view, &snapshot->header, parameters->time.end);
        png_encode(image, png, error);
        free(image.rgb);
    }
    projection_free(&projection);
    comm_broadcast(view, sizeof *view);
    return comm_agree(error);
}

bool picture_write(const char *path, View *view, const Snapshot *snapshot, const Parameters *parameters,
                   Error *error)
{
    Png png;
    const bool written = picture_draw(view, snapshot, parameters, &png, error) &&
                         staged_write_whole(path, png.data, png.size, error);
    free(png.data);
    return written;
}
