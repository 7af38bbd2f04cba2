#include "analysis/lettering.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "core/vector.h"

/* A path is on a grid where digits are 10 high and small letters 7, with y upwards: "M x y" lifts the pen to
 * a point, "L x y" draws to one, and "A x y rx ry from to" draws to and along an arc of an ellipse, in
 * degrees. */
typedef struct {
    char letter;
    double width;
    const char *path;
} Glyph;

static const Glyph glyphs[] = {
    {'0', 6, "M6 5 A3 5 3 5 0 360"},
    {'1', 6, "M1 8 L3.6 10 L3.6 0"},
    {'2', 6, "M0.3 8.1 A3 7.2 2.8 2.8 160 -40 L0 0 L6 0"},
    {'3', 6, "M0.5 8.5 A2.9 7.6 2.6 2.4 155 -90 A2.9 2.6 3 2.6 90 -155"},
    {'4', 6, "M4.6 0 L4.6 10 L0 2.8 L6.2 2.8"},
    {'5', 6, "M5.5 10 L1.1 10 A2.8 3.2 3.2 3.2 135 -145"},
    {'6', 6, "M4.2 10 A3 3 3 3 150 510"},
    {'7', 6, "M0 10 L6 10 L2 0"},
    {'8', 6, "M3 5.3 A3 7.65 2.5 2.35 -90 270 A3 2.65 3 2.65 90 450"},
    {'9', 6, "M1.8 0 A3 7 3 3 -30 330"},
    {'.', 0.6, "M0.5 0.2 A0.3 0.2 0.2 0.2 0 360"},
    {'-', 4, "M0 4.3 L4 4.3"},
    {'+', 6, "M0 4.3 L6 4.3 M3 1.3 L3 7.3"},
    {'=', 6, "M0 2.8 L6 2.8 M0 5.8 L6 5.8"},
    {'/', 4, "M0 -1 L4 10"},
    {'G', 8.6, "M7.9 8.3 A4.5 5 4.5 5 42 335 L8.6 4.6 L5 4.6"},
    {'M', 9, "M0 0 L0 10 L4.5 1.5 L9 10 L9 0"},
    {'a', 6, "M6 7 L6 0 M6 3.5 A3 3.5 3 3.5 0 360"},
    {'c', 5.4, "M5.3 6 A3.1 3.5 3.1 3.5 45 315"},
    {'d', 6, "M6 10.4 L6 0 M6 3.5 A3 3.5 3 3.5 0 360"},
    {'e', 6, "M0 3.7 A3 3.5 3 3.5 3 318"},
    {'h', 5.4, "M0 10.4 L0 0 M0 4.3 A2.7 4.3 2.7 2.7 180 0 L5.4 0"},
    {'k', 5, "M0 10.4 L0 0 M4.6 7 L0 2.6 M1.7 4.2 L5 0"},
    {'m', 9, "M0 7 L0 0 M0 4.7 A2.25 4.7 2.25 2.3 180 0 L4.5 0 M4.5 4.7 A6.75 4.7 2.25 2.3 180 0 L9 0"},
    {'p', 6, "M0 7 L0 -3 M0 3.5 A3 3.5 3 3.5 -180 180"},
    {'r', 3.6, "M0 7 L0 0 M0 4 A3 4 3 3 180 78"},
    {'s', 5, "M4.5 6.1 A2.5 5.3 2.2 1.7 30 255 A2.5 1.8 2.4 1.8 80 -155"},
    {'t', 3.8, "M0 7 L3.8 7 M1.4 9.3 A3 1.6 1.6 1.6 180 300"},
    {'u', 5.4, "M0 7 A2.7 2.7 2.7 2.7 180 360 M5.4 7 L5.4 0"},
    {'y', 5.6, "M0 7 L2.9 0 M5.6 7 L1.7 -3"},
    {0, 2, ""},
};

static const double letter_gap = 2.4, pen_width = 1.1;

static const Glyph *glyph_of(char letter)
{
    const Glyph *glyph = glyphs;
    while (glyph->letter && glyph->letter != letter)
        glyph++;
    return glyph;
}

/* Where strokes overlap, the lighter wins, so that joints do not thicken. */
void draw_line(Image image, Spot from, Spot to, double thickness)
{
    const double reach = thickness / 2 + 0.5, dx = to.x - from.x, dy = to.y - from.y,
                 squared = fmax(dx * dx + dy * dy, 1e-12);
    const size_t left = (size_t)fmax(0, fmin(from.x, to.x) - reach),
                 top = (size_t)fmax(0, fmin(from.y, to.y) - reach);
    for (size_t row = top; row < image.height && (double)row < fmax(from.y, to.y) + reach; row++) {
        for (size_t column = left; column < image.width && (double)column < fmax(from.x, to.x) + reach;
             column++) {
            const double x = (double)column + 0.5 - from.x, y = (double)row + 0.5 - from.y;
            const double along = fmax(0, fmin(1, (x * dx + y * dy) / squared));
            const double light = 235 * fmin(1, reach - hypot(x - along * dx, y - along * dy));
            uint8_t *pixel = image.rgb + 3 * (row * image.width + column);
            for (int k = 0; k < 3; k++)
                pixel[k] = (uint8_t)fmax(pixel[k], light);
        }
    }
}

typedef struct {
    Image image;
    Spot origin, at;
    double scale;
} Pen;

static void pen_go(Pen *pen, double x, double y, bool down)
{
    const Spot to = {pen->origin.x + pen->scale * x, pen->origin.y - pen->scale * y};
    if (down)
        draw_line(pen->image, pen->at, to, fmax(1, pen_width * pen->scale));
    pen->at = to;
}

static void draw_glyph(Pen *pen, const char *path)
{
    enum { ARC_PIECES = 32 };
    while (*path) {
        const char command = *path++;
        double n[6] = {0};
        for (int i = 0; i < (command == 'A' ? 6 : 2); i++) {
            char *end;
            n[i] = strtod(path, &end);
            path = end + (*end == ' ');
        }
        for (int piece = 0; piece <= (command == 'A' ? ARC_PIECES : 0); piece++) {
            const double angle = radians(n[4] + (n[5] - n[4]) * piece / ARC_PIECES);
            pen_go(pen, n[0] + n[2] * cos(angle), n[1] + n[3] * sin(angle), command != 'M');
        }
    }
}

void draw_text(Image image, Spot start, double size, const char *text)
{
    Pen pen = {image, start, start, size / 10};
    for (; *text; text++) {
        draw_glyph(&pen, glyph_of(*text)->path);
        pen.origin.x += pen.scale * (glyph_of(*text)->width + letter_gap);
    }
}

double text_width(double size, const char *text)
{
    double width = -letter_gap;
    for (; *text; text++)
        width += glyph_of(*text)->width + letter_gap;
    return width * size / 10;
}
