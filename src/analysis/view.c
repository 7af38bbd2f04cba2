#include "analysis/view.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/centre.h"
#include "analysis/log_histogram.h"
#include "core/memory.h"
#include "core/vector.h"
#include "mpi/comm.h"
#include "mpi/exact_mean.h"

/* The picture reaches this many times as far as this fraction of the bodies of each layer. */
static const double headroom = 2.4, framed = 0.8;

static void orient(View *view, const RenderSettings *settings)
{
    const double *towards = settings->direction, level = hypot(towards[0], towards[1]),
                 length = hypot(level, towards[2]);
    const double right[3] = {level > 0 ? -towards[1] / level : copysign(1, towards[2]),
                             level > 0 ? towards[0] / level : 0, 0};
    const double up[3] = {-towards[2] / length * right[1], towards[2] / length * right[0], level / length};
    const double cosine = cos(radians(settings->roll)), sine = sin(radians(settings->roll));
    for (int k = 0; k < 3; k++) {
        view->right[k] = cosine * right[k] - sine * up[k];
        view->up[k] = sine * right[k] + cosine * up[k];
    }
}

static bool follow(View *view, const Snapshot *snapshot, const Parameters *parameters, Error *error)
{
    char *name = parameters_plain_name(text_of(parameters->render.follow));
    size_t index = 0;
    while (index < MOST_GALAXY_NAMES && strcmp(snapshot->header.galaxy_names[index], name) != 0)
        index++;
    free(name);
    const Members members = members_of(snapshot->bodies, NULL, (uint16_t)(index + 1));
    const bool found = index < MOST_GALAXY_NAMES && members.total;
    if (found)
        memcpy(view->centre, centre_find(&members).position, sizeof view->centre);
    members_free(&members);
    return found || error_input(error,
                                "%s: no body belongs to a galaxy named '%.80s'; give render.follow the NAME "
                                "of a [galaxy.NAME]",
                                parameters_origin(parameters, "render.follow"), parameters->render.follow);
}

static void fix_centre(View *view, const Bodies *bodies, double period, const Parameters *parameters)
{
    const BackgroundSettings *background = &parameters->gravity.background;
    const bool given = parameters_given(parameters, "render.centre");
    if (given || background->count) {
        memcpy(view->centre, given ? parameters->render.centre : background->terms[0].position,
               sizeof view->centre);
        return;
    }
    if (period > 0) {
        view->centre[0] = view->centre[1] = view->centre[2] = period / 2;
        return;
    }
    const Span all = {0, bodies->count};
    const double mass = exact_mean(bodies->mass, NULL, all);
    for (int k = 0; k < 3; k++)
        view->centre[k] = mass > 0 ? exact_mean(bodies->position[k], bodies->mass, all) / mass
                                   : exact_mean(bodies->position[k], NULL, all);
}

/* Half the width of the least picture that holds a body. */
static double half_width_for(const View *view, double aspect, const Bodies *bodies, size_t body)
{
    const double across = fabs(view_offset(view, view->right, 0, bodies, body)),
                 up = aspect * fabs(view_offset(view, view->up, 0, bodies, body));
    return across > up ? across : up;
}

static double fitting_extent(const View *view, double aspect, const Bodies *bodies, const Layers *layers)
{
    double widest = 0, extent = 0;
#pragma omp parallel for reduction(max : widest) if (bodies->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < bodies->count; i++) {
        const double half = half_width_for(view, aspect, bodies, i);
        widest = half > widest ? half : widest;
    }
    comm_max(&widest, 1);
    LogHistogram halves;
    histogram_start(&halves, widest);
    uint64_t *counts = memory_zeroed(LAYER_COUNT + 1, sizeof halves.weights);
#pragma omp parallel for reduction(+ : counts[:(LAYER_COUNT + 1) * HISTOGRAM_BINS]) if (bodies->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < bodies->count; i++)
        counts[layer_of(layers, bodies, i) * HISTOGRAM_BINS +
               histogram_bin(&halves, half_width_for(view, aspect, bodies, i))]++;
    comm_sum_counts(counts, LAYER_COUNT * HISTOGRAM_BINS);
    for (size_t layer = 0; layer < LAYER_COUNT; layer++) {
        memcpy(halves.weights, counts + layer * HISTOGRAM_BINS, sizeof halves.weights);
        extent = fmax(extent, 2 * headroom * histogram_quantile(&halves, framed));
    }
    free(counts);
    return extent > 0 ? extent : widest > 0 ? 2 * headroom * widest : 1;
}

static double extent_of_box(const View *view, double aspect, double side)
{
    double across = 0, up = 0;
    for (int k = 0; k < 3; k++) {
        across += fabs(view->right[k]);
        up += fabs(view->up[k]);
    }
    return side * fmax(across, aspect * up);
}

bool view_aim(View *view, const Snapshot *snapshot, const Layers *layers, const Parameters *parameters,
              Error *error)
{
    const RenderSettings *settings = &parameters->render;
    uint64_t shown = 0;
    for (int layer = 0; layer < LAYER_COUNT; layer++)
        shown += layers->bodies[layer];
    if (!shown)
        return error_input(
            error, "%s: no body has a type in render.types; leave it out, or see `orbis info` for the types",
            parameters_origin(parameters, "render.types"));
    if (settings->follow && !follow(view, snapshot, parameters, error))
        return false;
    if (view->extent > 0)
        return true;
    orient(view, settings);
    const double period = view_period(&snapshot->header, parameters),
                 aspect = (double)settings->width / (double)settings->height;
    if (!settings->follow)
        fix_centre(view, snapshot->bodies, period, parameters);
    view->extent = settings->extent > 0 ? settings->extent
                   : period > 0         ? extent_of_box(view, aspect, period)
                                        : fitting_extent(view, aspect, snapshot->bodies, layers);
    return true;
}
