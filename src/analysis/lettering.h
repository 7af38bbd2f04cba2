/* Smooth white lines and captions on an image, in a pen-drawn alphabet of digits and the letters of units. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t width, height;
    uint8_t *rgb; /* row by row from the top left */
} Image;

/* In pixels from the top left. */
typedef struct {
    double x, y;
} Spot;

void draw_line(Image image, Spot from, Spot to, double thickness);

/* `start` is on the baseline, and `size` is the height of a digit. */
void draw_text(Image image, Spot start, double size, const char *text);
double text_width(double size, const char *text);
