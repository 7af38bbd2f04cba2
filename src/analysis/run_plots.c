#include "analysis/run_plots.h"

#include <fnmatch.h>
#include <math.h>

#include "analysis/plot.h"

bool run_logs_read(const char *folder, RunLogs *logs, Error *error)
{
    *logs = (RunLogs){0};
    return log_file_read(folder, "diagnostics.csv", &logs->diagnostics, error) &&
           log_file_read(folder, "force_error.csv", &logs->force_error, error) &&
           log_file_read(folder, "galaxies.csv", &logs->galaxies, error) &&
           log_file_read(folder, "timing.csv", &logs->timing, error);
}

void run_logs_free(RunLogs *logs)
{
    log_file_free(&logs->diagnostics);
    log_file_free(&logs->force_error);
    log_file_free(&logs->galaxies);
    log_file_free(&logs->timing);
}

static void write_largest(FILE *page, const char *caption, const LogFile *log, const char *name)
{
    const size_t column = log_file_column(log, name);
    if (column == log->columns || !log->rows)
        return;
    double largest = 0;
    for (size_t row = 0; row < log->rows; row++)
        largest = fmax(largest, fabs(log_file_value(log, row, column)));
    fprintf(page, "<div><dt>%s</dt><dd>%.2g</dd></div>\n", caption, largest);
}

void run_summary_write(const RunLogs *logs, Units units, double end, FILE *page)
{
    const LogFile *diagnostics = &logs->diagnostics, *timing = &logs->timing;
    if (!diagnostics->rows) {
        fputs("<p>The run has not yet written any diagnostics.</p>\n", page);
        return;
    }
    const double reached = log_file_value(diagnostics, diagnostics->rows - 1, 0);
    fprintf(page, "<dl>\n<div><dt>%s</dt><dd>%s", reached < end ? "Unfinished, at" : "Finished at",
            quantity_shown(reached, DIMENSION_TIME, units).text);
    if (reached < end)
        fprintf(page, " of %s", quantity_shown(end, DIMENSION_TIME, units).text);
    double seconds = 0;
    for (size_t v = 0; v < timing->rows * timing->columns; v++)
        seconds += v % timing->columns ? timing->values[v] : 0;
    fprintf(page, "</dd></div>\n<div><dt>Wall time</dt><dd>%.3g %s</dd></div>\n",
            seconds < 1000 ? seconds : seconds / 3600, seconds < 1000 ? "s" : "h");
    write_largest(page, "Largest |dE/E|", diagnostics, "energy_error");
    write_largest(page, "Largest 99th percentile of the force error", &logs->force_error, "error_p99");
    fputs("</dl>\n", page);
}

/* A curve for each column whose name matches a pattern of fnmatch. */
static bool plot_matching(Plot plot, const char *pattern, FILE *page, Error *error)
{
    for (size_t column = 1; column < plot.log->columns; column++)
        if (!fnmatch(pattern, plot.log->names[column], FNM_EXTMATCH))
            plot_add(&plot, (Curve){plot.log->names[column], column, plot.curve_count, 0});
    return plot_write(&plot, page, error);
}

/* A colour for each galaxy, whose columns end with its bound mass, and dashes for each fraction. */
static bool plot_radii(Plot plot, FILE *page, Error *error)
{
    size_t galaxy = 0, fraction = 0;
    for (size_t column = 1; column < plot.log->columns; column++) {
        const char *name = plot.log->names[column];
        if (!fnmatch("*_r+([0-9.])", name, FNM_EXTMATCH))
            plot_add(&plot, (Curve){name, column, galaxy, fraction++});
        if (!fnmatch("*_bound_mass", name, 0)) {
            galaxy++;
            fraction = 0;
        }
    }
    return plot_write(&plot, page, error);
}

static void accumulate(LogFile *log)
{
    for (size_t v = log->columns; v < log->rows * log->columns; v++)
        if (v % log->columns)
            log->values[v] += log->values[v - log->columns];
}

static void subtract_start(LogFile *log, const char *pattern)
{
    for (size_t column = 1; column < log->columns; column++)
        if (!fnmatch(pattern, log->names[column], 0))
            for (size_t row = log->rows; row-- > 0;)
                log->values[row * log->columns + column] -= log->values[column];
}

/* Without the phases that took no time. */
static bool plot_phases(Plot plot, FILE *page, Error *error)
{
    for (size_t column = 1; plot.log->rows && column < plot.log->columns; column++)
        if (log_file_value(plot.log, plot.log->rows - 1, column) > 0)
            plot_add(&plot, (Curve){plot.log->names[column], column, plot.curve_count, 0});
    return plot_write(&plot, page, error);
}

bool run_plots_write(RunLogs *logs, Units units, FILE *page, Error *error)
{
    static const char own_units[] = "simulation units";
    const LogFile *galaxies = &logs->galaxies, *diagnostics = &logs->diagnostics;
    subtract_start(&logs->diagnostics, "*momentum_?");
    accumulate(&logs->timing);
    return plot_matching((Plot){"Separation", galaxies, units, DIMENSION_LENGTH, .from_zero = true},
                         "*_separation", page, error) &&
           plot_radii((Plot){"Lagrangian radii", galaxies, units, DIMENSION_LENGTH, .logarithmic = true},
                      page, error) &&
           plot_matching((Plot){"Bound mass", galaxies, units, DIMENSION_MASS, .from_zero = true},
                         "*_bound_mass", page, error) &&
           plot_matching((Plot){"Energy", diagnostics, units, .measure = own_units},
                         "@(kinetic|potential|energy)", page, error) &&
           plot_matching((Plot){"Conservation of energy", diagnostics, units, .measure = "dE/E"},
                         "energy_error", page, error) &&
           plot_matching((Plot){"Change in momentum", diagnostics, units, .measure = own_units}, "momentum_?",
                         page, error) &&
           plot_matching((Plot){"Change in angular momentum", diagnostics, units, .measure = own_units},
                         "angular_momentum_?", page, error) &&
           plot_matching((Plot){"Measured force error", &logs->force_error, units,
                                .measure = "relative error", .logarithmic = true},
                         "error_*", page, error) &&
           plot_phases((Plot){"Time by phase", &logs->timing, units, .measure = "wall seconds so far",
                              .from_zero = true},
                       page, error);
}
