/* Curves against a log's first column, drawn by gnuplot into a page. gnuplot is given numbers and our own
 * words only: the legend, which holds what users typed, is part of the page. */
#pragma once

#include <stdio.h>

#include "analysis/log_file.h"
#include "core/quantity.h"

enum { MOST_CURVES = 36 };

typedef struct {
    const char *label;
    size_t column;
    size_t colour, dashes; /* any numbers; 0 is a solid line */
} Curve;

typedef struct {
    const char *title;
    const LogFile *log;
    Units units;
    Dimension dimension;  /* of the curves */
    const char *measure;  /* what they are, where they have no dimension */
    const char *abscissa; /* the name of the first column, if it is not a time in `units` */
    bool logarithmic, from_zero, logarithmic_abscissa;
    Curve curves[MOST_CURVES];
    size_t curve_count;
} Plot;

/* Ignores a column that the log lacks, and curves beyond the most. */
void plot_add(Plot *plot, Curve curve);

/* Writes a <figure>, or nothing if there is nothing to draw. */
bool plot_write(const Plot *plot, FILE *page, Error *error);
