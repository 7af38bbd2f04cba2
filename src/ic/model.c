#include "ic/model.h"

#include <gsl/gsl_errno.h>
#include <math.h>
#include <stdlib.h>

#include "ic/eddington.h"

/* Box & Muller (1958). */
double draw_gaussian(Draws *draws)
{
    const double size = sqrt(-2 * log(draw_fraction(draws)));
    return size * cos(2 * M_PI * draw_fraction(draws));
}

static void point_anywhere(Draws *draws, double length, double *vector)
{
    const double cosine = 1 - 2 * draw_fraction(draws), across = length * sqrt(1 - cosine * cosine);
    const double azimuth = 2 * M_PI * draw_fraction(draws);
    vector[0] = across * cos(azimuth);
    vector[1] = across * sin(azimuth);
    vector[2] = length * cosine;
}

PhasePoint draw_isotropic(Draws *draws, double radius, double speed)
{
    PhasePoint point;
    point_anywhere(draws, radius, point.position);
    point_anywhere(draws, speed, point.velocity);
    return point;
}

double crossing_time(double radius, double mass_within) { return 2 * radius / sqrt(mass_within / radius); }

static Component sphere_of(const Galaxy *galaxy)
{
    if (galaxy->model == MODEL_PLUMMER)
        return plummer_component(galaxy->bodies);
    if (galaxy->model == MODEL_UNIFORM)
        return uniform_component(galaxy->bodies);
    if (galaxy->model == MODEL_KING)
        return king_component(galaxy->w0, galaxy->bodies);
    const Profile profile =
        galaxy->model == MODEL_NFW ? nfw_profile(1, 1, galaxy->concentration) : hernquist_profile(1, 1);
    return eddington_component(&profile, &(MassModel){{profile}, 1}, galaxy->bodies);
}

bool model_build(const Galaxy *galaxy, Model *model, Error *error)
{
    gsl_set_error_handler_off(); /* it would abort when a tail underflows */
    *model = (Model){0};
    if (galaxy->model == MODEL_DISC)
        return disc_galaxy_build(galaxy, model, error);
    *model = (Model){{sphere_of(galaxy)}, 1};
    model->components[0].type = (uint8_t)galaxy->type;
    return true;
}

void model_free(Model *model)
{
    for (size_t c = 0; c < model->count; c++)
        free(model->components[c].tables);
    *model = (Model){0};
}
