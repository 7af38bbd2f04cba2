/* Coordinates in a periodic box that reaches from 0 to `side`, and distances from any box. */
#pragma once

#include <math.h>

/* From 0 up to, but not including, the side. */
static inline double box_wrap(double x, double side)
{
    if (x >= 0 && x < side)
        return x;
    const double rest = fmod(x, side), wrapped = rest < 0 ? rest + side : rest;
    return wrapped < side ? wrapped : 0;
}

/* The shortest of a separation's images, or itself if the side is 0. */
static inline double box_nearest(double separation, double side)
{
    return side > 0 && fabs(separation) > side / 2 ? separation - side * rint(separation / side) : separation;
}

/* The squared distance of a point from the box between these corners; 0 within it. */
static inline double gap2_from(const double low[3], const double high[3], const double point[3])
{
    double sum = 0;
    for (int k = 0; k < 3; k++) {
        const double below = low[k] - point[k], above = point[k] - high[k];
        const double gap = below > above ? below : above;
        sum += gap > 0 ? gap * gap : 0;
    }
    return sum;
}
