#include "analysis/run_plots.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/plot.h"
#include "core/memory.h"
#include "core/paths.h"
#include "io/run_folder.h"

enum { MOST_SPECTRA = 8 };

static uint64_t count_spectra(const char *folder)
{
    for (uint64_t count = 0;; count++) {
        char *path = run_folder_power(folder, count);
        const bool found = path_is_file(path);
        free(path);
        if (!found)
            return count;
    }
}

/* The first gives the wavenumbers. One that was measured on another mesh is left out. */
static void add_spectrum(LogFile *all, const LogFile *one, size_t most_columns)
{
    const size_t k = log_file_column(one, "k"), power = log_file_column(one, "power");
    if (!one->rows || k == one->columns || power == one->columns || (all->rows && one->rows != all->rows))
        return;
    if (!all->rows) {
        *all = (LogFile){memory_zeroed(most_columns, sizeof(char *)), most_columns, one->rows,
                         memory_zeroed(most_columns * one->rows, sizeof(double))};
    }
    size_t column = 1;
    while (all->names[column])
        column++;
    all->names[column] = memory_printf("%.3g", log_file_value(one, 0, 0));
    for (size_t row = 0; row < all->rows; row++) {
        all->values[row * all->columns] = log_file_value(one, row, k);
        all->values[row * all->columns + column] = log_file_value(one, row, power);
    }
}

/* Evenly from the first to the last. */
static bool read_spectra(const char *folder, LogFile *all, Error *error)
{
    const uint64_t count = count_spectra(folder), shown = count < MOST_SPECTRA ? count : MOST_SPECTRA;
    for (uint64_t place = 0; place < shown && error->status == STATUS_DONE; place++) {
        char *path = run_folder_power(folder, place ? place * (count - 1) / (shown - 1) : 0);
        LogFile one;
        if (log_file_read(folder, strrchr(path, '/') + 1, &one, error))
            add_spectrum(all, &one, shown + 1);
        log_file_free(&one);
        free(path);
    }
    return error->status == STATUS_DONE;
}

bool run_logs_read(const char *folder, RunLogs *logs, Error *error)
{
    *logs = (RunLogs){0};
    return log_file_read(folder, "diagnostics.csv", &logs->diagnostics, error) &&
           log_file_read(folder, "force_error.csv", &logs->force_error, error) &&
           log_file_read(folder, "galaxies.csv", &logs->galaxies, error) &&
           log_file_read(folder, "timing.csv", &logs->timing, error) &&
           read_spectra(folder, &logs->power, error);
}

void run_logs_free(RunLogs *logs)
{
    log_file_free(&logs->diagnostics);
    log_file_free(&logs->force_error);
    log_file_free(&logs->galaxies);
    log_file_free(&logs->timing);
    log_file_free(&logs->power);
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

static Digits time_shown(double time, const Parameters *parameters, Units units)
{
    Digits shown = quantity_shown(time, DIMENSION_TIME, units);
    if (parameters->universe.comoving)
        snprintf(shown.text, sizeof shown.text, "z = %.4g", 1 / time - 1);
    return shown;
}

void run_summary_write(const RunLogs *logs, const Parameters *parameters, Units units, FILE *page)
{
    const double end = parameters->time.end;
    const LogFile *diagnostics = &logs->diagnostics, *timing = &logs->timing;
    if (!diagnostics->rows) {
        fputs("<p>The run has not yet written any diagnostics.</p>\n", page);
        return;
    }
    const double reached = log_file_value(diagnostics, diagnostics->rows - 1, 0);
    fprintf(page, "<dl>\n<div><dt>%s</dt><dd>%s", reached < end ? "Unfinished, at" : "Finished at",
            time_shown(reached, parameters, units).text);
    if (reached < end)
        fprintf(page, " of %s", time_shown(end, parameters, units).text);
    double seconds = 0;
    for (size_t v = 0; v < timing->rows * timing->columns; v++)
        seconds += v % timing->columns ? timing->values[v] : 0;
    fprintf(page, "</dd></div>\n<div><dt>Wall time</dt><dd>%.3g %s</dd></div>\n",
            seconds < 1000 ? seconds : seconds / 3600, seconds < 1000 ? "s" : "h");
    write_largest(page, parameters->universe.comoving ? "Largest Layzer-Irvine error" : "Largest |dE/E|",
                  diagnostics, "energy_error");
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

static bool plot_spectra(const LogFile *power, bool comoving, FILE *page, Error *error)
{
    Plot plot = {comoving ? "Power spectrum, by scale factor" : "Power spectrum, by time",
                 power,
                 .measure = "P(k)",
                 .abscissa = "k",
                 .logarithmic = true,
                 .logarithmic_abscissa = true};
    for (size_t column = 1; column < power->columns && power->names[column]; column++)
        plot_add(&plot, (Curve){power->names[column], column, plot.curve_count, 0});
    return plot_write(&plot, page, error);
}

static bool plot_galaxies(const LogFile *galaxies, Units units, FILE *page, Error *error)
{
    return plot_matching((Plot){"Separation", galaxies, units, DIMENSION_LENGTH, .from_zero = true},
                         "*_separation", page, error) &&
           plot_radii((Plot){"Lagrangian radii", galaxies, units, DIMENSION_LENGTH, .logarithmic = true},
                      page, error) &&
           plot_matching((Plot){"Bound mass", galaxies, units, DIMENSION_MASS, .from_zero = true},
                         "*_bound_mass", page, error);
}

bool run_plots_write(RunLogs *logs, const Parameters *parameters, Units units, FILE *page, Error *error)
{
    static const char own[] = "simulation units";
    const LogFile *diagnostics = &logs->diagnostics;
    const bool comoving = parameters->universe.comoving;
    const char *axis = comoving ? "scale factor" : NULL;
    subtract_start(&logs->diagnostics, "*momentum_?");
    accumulate(&logs->timing);
    return plot_galaxies(&logs->galaxies, units, page, error) &&
           plot_spectra(&logs->power, comoving, page, error) &&
           plot_matching((Plot){"Energy", diagnostics, units, .measure = own, .abscissa = axis},
                         "@(kinetic|potential|energy)", page, error) &&
           plot_matching((Plot){comoving ? "Layzer-Irvine check" : "Conservation of energy", diagnostics,
                                units, .measure = "dE/E", .abscissa = axis},
                         "energy_error", page, error) &&
           plot_matching((Plot){"Change in momentum", diagnostics, units, .measure = own, .abscissa = axis},
                         "momentum_?", page, error) &&
           (parameters->universe.periodic || /* a box does not conserve it */
            plot_matching((Plot){"Change in angular momentum", diagnostics, units, .measure = own},
                          "angular_momentum_?", page, error)) &&
           plot_matching((Plot){"Measured force error", &logs->force_error, units,
                                .measure = "relative error", .abscissa = axis, .logarithmic = true},
                         "error_*", page, error) &&
           plot_phases((Plot){"Time by phase", &logs->timing, units, .measure = "wall seconds so far",
                              .abscissa = axis, .from_zero = true},
                       page, error);
}
