#include "analysis/plot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/html.h"
#include "analysis/tool.h"

/* A longer log is thinned to the lowest and the highest point of this many stretches, so spikes survive. */
enum { MOST_STRETCHES = 400 };

/* The first are the hues of the galaxies in pictures. */
static const char *const colours[] = {"#2166e0", "#e8780c", "#e0337f", "#2e9e3e", "#8248e0", "#12a5a5",
                                      "#c42015", "#707070", "#8c5a2b", "#a8a800", "#14306e", "#000000"};
static const char *const gnuplot_dashes[] = {"solid", "(8,4)", "(2,3)"}, *const css_dashes[] = {
                                                                             "solid", "dashed", "dotted"};

static const char *colour_of(const Curve *curve)
{
    return colours[curve->colour % (sizeof colours / sizeof *colours)];
}

void plot_add(Plot *plot, Curve curve)
{
    curve.dashes %= sizeof css_dashes / sizeof *css_dashes;
    if (curve.column < plot->log->columns && plot->curve_count < MOST_CURVES)
        plot->curves[plot->curve_count++] = curve;
}

static bool is_drawable(const Plot *plot, double value)
{
    return isfinite(value) && (value > 0 || !plot->logarithmic);
}

/* The greatest size among a column's values; negative if none can be drawn. */
static double largest_in(const Plot *plot, size_t column)
{
    double largest = -1;
    for (size_t row = 0; row < plot->log->rows; row++)
        if (!column || is_drawable(plot, log_file_value(plot->log, row, column)))
            largest = fmax(largest, fabs(log_file_value(plot->log, row, column)));
    return largest;
}

static void write_points(FILE *script, const Plot *plot, size_t column, ShownUnit time, ShownUnit unit)
{
    const LogFile *log = plot->log;
    const size_t stretch = (log->rows + MOST_STRETCHES - 1) / MOST_STRETCHES;
    for (size_t first = 0; first < log->rows; first += stretch) {
        const size_t end = first + stretch < log->rows ? first + stretch : log->rows;
        size_t lowest = first, highest = first;
        for (size_t row = first; row < end; row++) {
            lowest = log_file_value(log, row, column) < log_file_value(log, lowest, column) ? row : lowest;
            highest = log_file_value(log, row, column) > log_file_value(log, highest, column) ? row : highest;
        }
        for (size_t row = first; row < end; row++)
            if ((row == lowest || row == highest || !row || row == log->rows - 1) &&
                is_drawable(plot, log_file_value(log, row, column)))
                fprintf(script, "%.12g %.12g\n", log_file_value(log, row, 0) * time.factor,
                        log_file_value(log, row, column) * unit.factor);
    }
    fputs("e\n", script);
}

static void write_script(FILE *script, const Plot *plot, double largest)
{
    const double latest = largest_in(plot, 0);
    const ShownUnit time = plot->abscissa
                               ? (ShownUnit){1, ""}
                               : unit_for_showing(latest > 0 ? latest : 1, DIMENSION_TIME, plot->units);
    const ShownUnit unit = unit_for_showing(largest > 0 ? largest : 1, plot->dimension, plot->units);
    fprintf(
        script,
        "set terminal svg size 600,360 dynamic noenhanced font 'sans-serif,14'\n"
        "unset key\nset border 3 lc rgb '#707070'\nset tics nomirror out\nset grid lt 1 lc rgb '#e8e8e8'\n"
        "set format y '%%g'\nset xlabel '%s%s%s'\nset ylabel '%s'\n%s%s",
        plot->abscissa ? plot->abscissa : "time", *time.symbol ? " in " : "", time.symbol,
        plot->measure ? plot->measure : unit.symbol,
        plot->logarithmic                ? "set logscale y\n"
        : plot->from_zero && largest > 0 ? "set yrange [0:*]\n"
                                         : "",
        plot->logarithmic_abscissa ? "set logscale x\n" : "");
    for (size_t c = 0; c < plot->curve_count; c++)
        fprintf(script, "%s '-' with %s lw 1.8 dt %s lc rgb '%s'", c ? "," : "plot",
                plot->log->rows > 20 ? "lines" : "linespoints pt 7 ps 0.5",
                gnuplot_dashes[plot->curves[c].dashes], colour_of(&plot->curves[c]));
    fputc('\n', script);
    for (size_t c = 0; c < plot->curve_count; c++)
        write_points(script, plot, plot->curves[c].column, time, unit);
}

static void write_figure(const Plot *plot, const char *svg, FILE *page)
{
    fprintf(page, "<figure>\n<h2>%s</h2>\n%s<figcaption>\n", plot->title, svg);
    for (const Curve *curve = plot->curves; curve < plot->curves + plot->curve_count; curve++) {
        fprintf(page, "<span><i style=\"border-top: 3px %s %s\"></i>", css_dashes[curve->dashes],
                colour_of(curve));
        html_text(page, text_of(curve->label));
        fputs("</span>\n", page);
    }
    fputs("</figcaption>\n</figure>\n", page);
}

bool plot_write(const Plot *plot, FILE *page, Error *error)
{
    Plot drawn = *plot;
    double largest = -1;
    drawn.curve_count = 0;
    for (size_t c = 0; c < plot->curve_count; c++) {
        const double size = largest_in(plot, plot->curves[c].column);
        largest = fmax(largest, size);
        if (size >= 0)
            plot_add(&drawn, plot->curves[c]);
    }
    if (!drawn.curve_count)
        return true;
    char *script = NULL, *output = NULL;
    size_t length;
    FILE *stream = open_memstream(&script, &length);
    write_script(stream, &drawn, largest);
    fclose(stream);
    static const char *const words[] = {"gnuplot", "--default-settings", NULL};
    if (tool_run((ToolCall){.words = words, .input = script}, &output, error) == TOOL_MISSING)
        error_failure(error, "a report needs gnuplot, which is not on the PATH; install it");
    const char *svg = output ? strstr(output, "<svg") : NULL;
    if (svg)
        write_figure(&drawn, svg, page);
    free(script);
    free(output);
    return svg || error_failure(error, "gnuplot drew nothing; install one that has the svg terminal");
}
