/* The formulas are those of Murray & Dermott (1999), chapter 2. */
#include "ic/orbit.h"

#include "core/vector.h"

/* Lets a separation be typed as the apocentre or the pericentre despite rounding. */
static const double slack = 1e-9;

/* The galaxies start clear of each other's main bodies, and well before their closest approach. */
static double separation_of(const OrbitSettings *orbit, double size, double miss, double farthest)
{
    return orbit->separation > 0 ? orbit->separation : fmin(fmax(3 * size, 4 * miss), farthest);
}

/* The pericentre lies on the +x axis. */
static bool start_on_conic(const Parameters *parameters, double attraction, double size, Encounter *start,
                           Error *error)
{
    const double q = parameters->orbit.pericentre;
    const double e = parameters_given(parameters, "orbit.eccentricity") ? parameters->orbit.eccentricity : 1;
    if (q == 0 && e != 1)
        return error_input(error,
                           "%s: an orbit with pericentre 0 has eccentricity 1; for another head-on orbit, "
                           "give impact_parameter = 0 and a speed",
                           parameters_origin(parameters, "orbit.eccentricity"));
    const double latus = q * (1 + e), apocentre = e < 1 ? latus / (1 - e) : INFINITY;
    const double r = separation_of(&parameters->orbit, size, q, apocentre);
    if (r < q * (1 - slack) || r > apocentre * (1 + slack))
        return error_input(error,
                           "%s: this orbit never has a separation of %g; give one from its pericentre, %g, "
                           "to its apocentre, %g",
                           parameters_origin(parameters, "orbit.separation"), r, q, apocentre);
    const double cosine = e > 0 ? fmax(-1, fmin(1, (latus / r - 1) / e)) : 1,
                 sine = -sqrt(1 - cosine * cosine);
    const double around = sqrt(attraction * latus) / r;
    const double outwards = q > 0 ? sqrt(attraction / latus) * e * sine : -sqrt(2 * attraction / r);
    *start = (Encounter){{r * cosine, r * sine},
                         {outwards * cosine - around * sine, outwards * sine + around * cosine}};
    return true;
}

/* The second galaxy comes in from +x. */
static bool start_on_line(const Parameters *parameters, double size, Encounter *start, Error *error)
{
    const double miss = parameters->orbit.impact_parameter;
    const double r = separation_of(&parameters->orbit, size, miss, INFINITY);
    if (r < miss)
        return error_input(error, "%s: orbit.separation, %g, is less than the impact parameter, %g; raise it",
                           parameters_origin(parameters, "orbit.separation"), r, miss);
    *start = (Encounter){{sqrt(r * r - miss * miss), miss}, {-parameters->orbit.speed}};
    return true;
}

bool orbit_start(const Parameters *parameters, double attraction, double size, Encounter *start, Error *error)
{
    if (parameters->orbit.separation == 0 && size == 0)
        return error_input(error,
                           "%s: the galaxies have no size from which to derive orbit.separation; give it",
                           parameters_origin_within(parameters, "orbit."));
    return parameters_given(parameters, "orbit.pericentre")
               ? start_on_conic(parameters, attraction, size, start, error)
               : start_on_line(parameters, size, start, error);
}

/* Kepler's equation, or Barker's near a parabola, where the other two cancel. `recession` is r dr/dt over
 * sqrt(attraction), and `binding` is 1 / a. The time lacks a factor of 1 / sqrt(attraction). */
static double time_to_pericentre(double r, double recession, double binding, Approach shape)
{
    const double root = sqrt(fabs(binding)), swept = recession * root;
    if (fabs(binding) * r < 1e-7)
        return -recession * (shape.pericentre + recession * recession / 6);
    if (binding < 0)
        return (asinh(swept / shape.eccentricity) - swept) / pow(root, 3);
    const double mean_anomaly = shape.eccentricity > slack ? atan2(swept, 1 - r * binding) - swept : 0;
    return (mean_anomaly > slack ? 2 * M_PI - mean_anomaly : fabs(mean_anomaly)) / pow(root, 3);
}

Approach orbit_approach(const Encounter *encounter, double attraction)
{
    const double *x = encounter->position, *v = encounter->velocity;
    const double r = sqrt(vector_dot(x, x)), speed_squared = vector_dot(v, v) / attraction;
    const double recession = vector_dot(x, v) / sqrt(attraction);
    const double latus = fmax(0, r * r * speed_squared - recession * recession);
    Approach approach = {.eccentricity = hypot(latus / r - 1, sqrt(latus) * recession / r)};
    approach.pericentre = latus / (1 + approach.eccentricity);
    approach.time = time_to_pericentre(r, recession, 2 / r - speed_squared, approach) / sqrt(attraction);
    return approach;
}
