/* orbis scaling: a table, a CSV file and a plot of how runs scale. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/study.h"
#include "analysis/tool.h"
#include "cli/commands.h"
#include "cli/say.h"
#include "core/memory.h"
#include "core/paths.h"
#include "io/staged_file.h"
#include "mpi/comm.h"

static const struct {
    const char *heading;
    double factor;
    int width, decimals;
} columns[FIGURE_PHASES] = {
    {"bodies", 1, 12, 0},         {"nodes", 1, 6, 0},      {"ranks", 1, 6, 0},
    {"threads", 1, 8, 0},         {"runs", 1, 5, 0},       {"s/step", 1, 10, 4},
    {"spread %", 100, 9, 0},      {"speed-up", 1, 9, 2},   {"efficiency %", 100, 13, 0},
    {"imbalance", 1, 10, 2},      {"peak MB", 1e-6, 8, 0}, {"node-hours", 1, 11, 4},
    {"MB/step/rank", 1e-6, 13, 2}};

static void print_tables(const Study *study)
{
    const StudyPoint *end = study->points + study->count;
    for (Figure f = 0; f < FIGURE_PHASES; f++)
        printf("%*s", columns[f].width, columns[f].heading);
    for (const StudyPoint *point = study->points; point < end; point++)
        for (Figure f = 0; f < FIGURE_PHASES; f++)
            printf("%s%*.*f", f ? " " : "\n ", columns[f].width - 1, columns[f].decimals,
                   columns[f].factor * point->figures[f]);
    printf("\n\nPer cent of the time, by phase:\n ranks");
    for (Figure f = FIGURE_PHASES; f < FIGURE_COUNT; f++)
        printf("  %s", figure_name(f));
    for (const StudyPoint *point = study->points; point < end; point++) {
        printf("\n%6.0f", point->figures[FIGURE_RANKS]);
        for (Figure f = FIGURE_PHASES; f < FIGURE_COUNT; f++)
            printf(" %*.1f", (int)strlen(figure_name(f)) + 1,
                   100 * point->figures[f] / point->figures[FIGURE_SECONDS]);
    }
    putchar('\n');
}

static char *csv_of(const Study *study)
{
    char *csv = NULL;
    for (Figure f = 0; f < FIGURE_COUNT; f++)
        string_append(&csv, "%s%c", figure_name(f), f + 1 < FIGURE_COUNT ? ',' : '\n');
    for (size_t p = 0; p < study->count; p++)
        for (Figure f = 0; f < FIGURE_COUNT; f++)
            string_append(&csv, "%.*g%c", f == FIGURE_BODIES ? 17 : 6, study->points[p].figures[f],
                          f + 1 < FIGURE_COUNT ? ',' : '\n');
    return csv;
}

static char *plot_script(const Study *study, const char *csv)
{
    const double *first = study->points->figures, *last = study->points[study->count - 1].figures;
    const double fewest = first[FIGURE_RANKS] * first[FIGURE_THREADS];
    return memory_printf(
        "$study << END\n%sEND\n"
        "set terminal svg size 1100,760 dynamic noenhanced background 'white' font 'sans-serif,13'\n"
        "set datafile separator ','\nset multiplot layout 2,2\nset grid lt 1 lc rgb '#e8e8e8'\n"
        "set xlabel 'cores'\nset logscale x 2\nset xrange [%.17g:%.17g]\nset key top left autotitle "
        "columnhead\n"
        "set style data linespoints\ncores = '(column(\"ranks\") * column(\"threads\"))'\n"
        "set title 'Speed-up'\nset logscale y 2\n"
        "plot $study using @cores:'speedup' pt 7 title 'measured', x / %.17g dt 2 lc 'gray40' title 'ideal'\n"
        "unset logscale y\nset yrange [0:*]\nset key bottom left\nset title 'Efficiency and imbalance'\n"
        "plot $study using @cores:'efficiency' pt 7, '' using @cores:'imbalance' pt 5\n"
        "set title 'Megabytes a rank'\nset key top left\n"
        "plot $study using @cores:(column('peak_memory') / 1e6) pt 7 title 'peak memory', "
        "'' using @cores:(column('bytes_exchanged') / 1e6) pt 5 title 'exchanged in a step'\n"
        "set title 'Share of the time, by phase'\nset key outside right\n"
        "plot for [c = %d:%d] $study using @cores:(column(c) / column('seconds_per_step')) title "
        "columnhead(c)\n"
        "unset multiplot\n",
        csv, fewest / 1.2, 1.2 * last[FIGURE_RANKS] * last[FIGURE_THREADS], fewest, FIGURE_PHASES + 1,
        FIGURE_COUNT);
}

/* Takes over `text`, which only rank 0 need have. */
static bool write_result(const char *csv_path, const char *extension, char *text, Error *error)
{
    const int stem = (int)(strlen(csv_path) - (text_is(text_of(path_extension(csv_path)), ".csv") ? 4 : 0));
    char *path = memory_printf("%.*s%s", stem, csv_path, extension);
    const bool written = comm_agree(error) && staged_write_whole(path, text, text ? strlen(text) : 0, error);
    if (written)
        say("Wrote %s", path);
    free(path);
    free(text);
    return written;
}

static char *draw(const Study *study, const char *csv, Error *error)
{
    static const char *const words[] = {"gnuplot", "--default-settings", NULL};
    char *script = plot_script(study, csv), *svg = NULL;
    if (tool_run((ToolCall){.words = words, .input = script}, &svg, error) == TOOL_MISSING)
        error_failure(error, "the plot needs gnuplot, which is not on the PATH; install it");
    const char *start = svg ? strstr(svg, "<?xml") : NULL;
    if (start)
        memmove(svg, start, strlen(start) + 1);
    free(script);
    return svg;
}

bool command_scaling(const Arguments *arguments, Error *error)
{
    Study study = {0};
    char *csv = NULL;
    for (size_t f = 0; f < arguments->folder_count && comm_rank() == 0; f++)
        study_add(&study, arguments->folders[f], error);
    bool done = comm_agree(error);
    if (done && study.count) {
        study_reduce(&study);
        print_tables(&study);
        csv = csv_of(&study);
    }
    const char *path = arguments->output ? arguments->output : "scaling.csv";
    done = done && write_result(path, ".csv", csv ? memory_printf("%s", csv) : NULL, error) &&
           write_result(path, ".svg", csv ? draw(&study, csv, error) : NULL, error);
    free(csv);
    free(study.points);
    return done;
}
