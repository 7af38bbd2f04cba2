/* The Fourier half of an Ewald sum takes each wave together with its mirror images, which leaves a product of
 * one cosine an axis. So a density is expanded in products of real harmonics: 1, cos(w), sin(w), cos(2w), ...
 */
#pragma once

#include <math.h>

enum { MOST_WAVES = 15, HARMONICS = 2 * MOST_WAVES + 1 };

typedef double HarmonicSums[HARMONICS][HARMONICS][HARMONICS];

static inline int waves_of(int harmonic) { return (harmonic + 1) / 2; }

/* Of the third axis, within the sphere of waves. */
static inline int harmonics_beside(int first, int second)
{
    const int room = MOST_WAVES * (MOST_WAVES + 1) - waves_of(first) * waves_of(first) -
                     waves_of(second) * waves_of(second);
    return room < 0 ? 0 : 2 * (int)sqrt((double)room) + 1;
}

static inline void fill_harmonics(double turns, double value[HARMONICS])
{
    const double angle = 2 * M_PI * (turns - floor(turns)), cosine = cos(angle), sine = sin(angle);
    value[0] = 1, value[1] = cosine, value[2] = sine;
    for (int h = 3; h < HARMONICS; h += 2) {
        value[h] = value[h - 2] * cosine - value[h - 1] * sine;
        value[h + 1] = value[h - 1] * cosine + value[h - 2] * sine;
    }
}
