#include "gravity/division.h"

#include <inttypes.h>
#include <math.h>

#include "pm/long_range.h"
#include "tree/method.h"

enum { FEWEST_CELLS = 16, FEWEST_AUTO_CELLS = 32 };

/* Nearly even bodies would be quicker with more, and clustered ones need no more. */
#define CELLS_PER_BODY 1.6

/* The short range is cut off where it has fallen to this share of the accuracy. */
#define REMAINDER 0.3

/* Below this accuracy, the share is so much smaller. The trees' higher orders accept wider nodes, and those
 * whose centre is cut off lose their nearer side too. */
#define FINE_ACCURACY 2e-4
#define FINE_REMAINDER 0.02

/* An open mesh is made this much wider than the bodies need, and is kept until it is that much too wide. */
#define ROOM 1.2
#define MOST_ROOM 2.0

static double longest_softening(const GravitySettings *settings)
{
    double longest = 0;
    for (int type = 0; type < TYPE_COUNT; type++)
        longest = fmax(longest, settings->softening[type]);
    return longest;
}

bool division_check(const GravitySettings *settings, Solver solver, Error *error)
{
    const bool periodic = settings->box > 0, by_trees = solver != SOLVER_DIRECT;
    if (periodic && by_trees && settings->mesh == 0)
        return error_input(error,
                           "pm.mesh = 0, but the trees need a mesh in a periodic box; leave it at auto, "
                           "or use gravity.solver = direct for Ewald sums");
    if (settings->mesh > 0 && settings->mesh < FEWEST_CELLS)
        return error_input(
            error, "pm.mesh = %" PRIu64 " is too coarse to split gravity; give %d cells or more, or auto",
            settings->mesh, FEWEST_CELLS);
    if (periodic && settings->background.count)
        return error_input(error,
                           "a background does not repeat, as a periodic box must; remove the [background] "
                           "sections, or state box.periodic = no");
    if (periodic && 2 * SPLINE_REACH * longest_softening(settings) > settings->box)
        return error_input(
            error,
            "gravity.softening = %g reaches beyond half of the box, whose side is %g; give at most %.3g",
            longest_softening(settings), settings->box, 0.99 * settings->box / (2 * SPLINE_REACH));
    return true;
}

size_t division_side(const GravitySettings *settings, uint64_t bodies)
{
    if (settings->mesh != COUNT_AUTO)
        return settings->mesh;
    const double cells = fmax(cbrt((double)bodies * CELLS_PER_BODY), FEWEST_AUTO_CELLS);
    return settings->box > 0 ? mesh_quick_side((size_t)cells) : 0;
}

/* r / 2 r_s at the cut-off. */
static double extent_for(double accuracy)
{
    const double share = accuracy < FINE_ACCURACY ? FINE_REMAINDER : REMAINDER;
    double extent = 2;
    while (split_remainder(extent) > share * accuracy && extent < 4)
        extent += 1.0 / 64;
    return extent;
}

/* Beyond this, the softened law is close enough to Newton's for the mesh to stand for it. */
static double softened_reach(const GravitySettings *settings, double accuracy)
{
    const double plummer_reach = fmax(SPLINE_REACH, sqrt(1.5 / (REMAINDER * accuracy / 2)));
    return longest_softening(settings) * (settings->kernel == KERNEL_SPLINE ? SPLINE_REACH : plummer_reach);
}

/* A cut-off that is imposed shares the error between the mesh and the truncation. */
static void impose_cutoff(Division *division, double cutoff)
{
    const double ratio = cutoff / division->cutoff;
    division->cutoff = cutoff;
    division->split_scale *= ratio < 1 ? pow(ratio, 0.7) : ratio;
    division->order = ratio < 1 ? PATCH_HIGHEST_ORDER : division->order;
}

Division division_choose(const GravitySettings *settings, size_t side, double accuracy, double extent,
                         double former)
{
    Division division = {.split_scale = fmin(0.95 * pow(1e-3 / accuracy, 0.08), 1.6),
                         .accuracy = accuracy,
                         .order = accuracy >= 1e-2 ? 6 : 8};
    division.cutoff = 2 * extent_for(accuracy) * division.split_scale;
    if (settings->cutoff > 0)
        impose_cutoff(&division, settings->cutoff);
    if (division.cutoff > (double)side / 2)
        impose_cutoff(&division, (double)side / 2);
    const double reach = softened_reach(settings, accuracy);
    if (settings->box > 0) {
        division.cell = settings->box / (double)side;
        if (reach > division.cutoff * division.cell)
            impose_cutoff(&division, fmin(reach / division.cell, (double)side / 2));
        return division;
    }
    const double least =
        fmax(extent / ((double)side - open_margin(division.split_scale)), reach / division.cutoff);
    division.cell = former >= least && former <= MOST_ROOM * least ? former : ROOM * least;
    division.cell = division.cell > 0 ? division.cell : 1;
    return division;
}
