#include "tree/split.h"

#include <math.h>

/* Fits are made with more digits than they keep, because powers amplify the rounding of Chebyshev terms. */
typedef long double Wide;
typedef Wide (*Function)(Wide t);

/* exp(t) F_k(t) 2^k / (2k - 1)!! is the sum over j >= k of t^(j - k) 2^j / (2j + 1)!!. */
static Wide boys_series(int k, Wide t)
{
    Wide term = 1, sum = 0;
    for (int j = 1; j <= k; j++)
        term *= 2.0L / (2 * j + 1);
    for (int j = k + 1; sum + term > sum; j++) {
        sum += term;
        term *= 2 * t / (2 * j + 1);
    }
    return sum;
}

static Wide gaussian(Wide t) { return M_2_SQRTPI * expl(-t); }
static Wide long_potential(Wide t) { return gaussian(t) * boys_series(0, t); }
static Wide long_force(Wide t) { return gaussian(t) * boys_series(1, t); }
static Wide root_of_gaussian(Wide t) { return powl(gaussian(t), 1.0L / (1 << DECAY_SQUARINGS)); }
static Wide last_series(Wide t) { return boys_series(SERIES_FROM, t); }

/* The polynomial in 2 t / reach - 1 that meets the function at Chebyshev's points. */
static void fit(Function function, double reach, int degree, double *powers)
{
    Wide sums[EWALD_DEGREE + 1] = {0}, terms[EWALD_DEGREE + 1] = {0};
    for (int point = 0; point <= degree; point++) {
        const Wide z = cosl(acosl(-1) * (point + 0.5L) / (degree + 1)), value = function(reach * (z + 1) / 2);
        Wide before = z, now = 1;
        for (int n = 0; n <= degree; n++) {
            terms[n] += (n ? 2 : 1) * value * now / (degree + 1);
            const Wide next = 2 * z * now - before;
            before = now;
            now = next;
        }
    }
    Wide before[EWALD_DEGREE + 1] = {0, 1}, now[EWALD_DEGREE + 1] = {1};
    for (int n = 0; n <= degree; n++)
        for (int power = degree; power >= 0; power--) {
            sums[power] += terms[n] * now[power];
            const Wide next = (power ? 2 * now[power - 1] : 0) - before[power];
            before[power] = now[power];
            now[power] = next;
        }
    for (int power = 0; power <= degree; power++)
        powers[power] = (double)sums[power];
}

static void fit_floats(Function function, double reach, int degree, float *powers)
{
    double exact[EWALD_DEGREE + 1];
    fit(function, reach, degree, exact);
    for (int power = 0; power <= degree; power++)
        powers[power] = (float)exact[power];
}

/* Over Newton's force, it is largest at the far end. */
static double force_error(double reach, int degree)
{
    double powers[EWALD_DEGREE + 1], error = (double)-long_force(reach);
    fit(long_force, reach, degree, powers);
    for (int power = 0; power <= degree; power++)
        error += powers[power];
    return fabs(error) * reach * sqrt(reach);
}

void split_fit(RangeSplit *split, double extent, double error)
{
    if (split->extent == extent && split->error == error)
        return;
    split->extent = extent;
    split->error = error;
    split->reach = (float)(extent * extent);
    fit_floats(root_of_gaussian, split->reach, DECAY_DEGREE, split->decay);
    fit_floats(last_series, split->reach, SERIES_DEGREE, split->series);
    float reach = split->reach;
    for (int tier = FITTED_TIERS - 1; tier >= 0; tier--) {
        while (force_error(reach, pair_degree(tier)) > error)
            reach *= 0.95F;
        split->pairs[tier].reach = reach;
        fit_floats(long_potential, reach, pair_potential_degree(tier), split->pairs[tier].potential);
        fit_floats(long_force, reach, pair_degree(tier), split->pairs[tier].force);
    }
}

double split_remainder(double extent) { return erfc(extent) + M_2_SQRTPI * extent * exp(-extent * extent); }

EwaldSplit split_for_ewald(double period, double extent, double near)
{
    EwaldSplit split = {.period = period, .scale = 2 * extent / period, .near = near};
    fit(long_potential, extent * extent, EWALD_DEGREE, split.potential);
    fit(long_force, extent * extent, EWALD_DEGREE, split.force);
    return split;
}
