/* Each sink's acceleration sets its limit in the next walk. */
#pragma once

#include <math.h>

#include "tree/method.h"

/* Below this fraction of its contributions' summed sizes, an acceleration gets a tighter limit, by up to that
 * factor: many errors then count, where usually the largest few do. */
#define CANCELLING 0.1
#define MOST_TIGHTENING 0.01

typedef struct {
    double per_mass;               /* 1 / (G M), or 0 */
    double pull;                   /* or else the summed sizes themselves, as is usual in a periodic box */
    double floor;                  /* the least scale, over the summed sizes */
    double strictness[TYPE_COUNT]; /* multiplies the force scales of each type */
} ScaleRule;

/* By Cauchy's inequality, potential^2 / (G M) is no more than the summed sizes of the contributions,
 * so it can stand for them. */
static inline Coarse force_scale_from(const ScaleRule *rule, int type, double x, double y, double z,
                                      double potential)
{
    const double pull = potential * rule->per_mass * potential + rule->pull;
    double scale = sqrt(x * x + y * y + z * z);
    if (scale < CANCELLING * pull) {
        scale = fmax(scale, rule->floor * pull);
        scale *= fmax(scale / (CANCELLING * pull), MOST_TIGHTENING);
    }
    return coarse_from(scale * rule->strictness[type]);
}
