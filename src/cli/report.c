/* orbis report: one page that needs no other file. All ranks draw its pictures, and rank 0 does the rest. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/html.h"
#include "analysis/picture.h"
#include "analysis/results.h"
#include "analysis/run_plots.h"
#include "cli/commands.h"
#include "cli/past_run.h"
#include "cli/say.h"
#include "core/memory.h"
#include "core/paths.h"
#include "io/staged_file.h"
#include "mpi/comm.h"

enum { STRIP_FRAMES = 6, STRIP_WIDTH = 640 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<style>\n"
    "body { font: 15px/1.4 sans-serif; color: #222; background: #fff; max-width: 1320px; margin: 2em auto; "
    "padding: 0 1em }\n"
    "h1 { font-size: 1.5em; overflow-wrap: anywhere } h2 { font-size: 1.05em; margin: 0 }\n"
    "dl { display: flex; flex-wrap: wrap; gap: 1em 3em } dt { color: #666 } dd { margin: 0; font-size: 1.4em "
    "}\n"
    "section { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(380px, 100%), 1fr)); gap: "
    "4px; margin: 1.5em 0 }\n"
    "figure { margin: 0 1em 1.5em 0 } img, svg { display: block; width: 100%; height: auto }\n"
    "figcaption { font-size: 0.85em } figcaption span { display: inline-block; margin-right: 1em }\n"
    "figcaption i { display: inline-block; width: 1.8em; margin-right: 0.4em; vertical-align: middle }\n"
    "pre { overflow-x: auto }\n</style>\n";

typedef struct {
    FILE *stream;
    char *text;
    size_t size;
} Part;

static void part_open(Part *part) { part->stream = open_memstream(&part->text, &part->size); }

/* A new block, or NULL if the file cannot be read. */
static char *read_whole(const char *path, size_t *size)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return NULL;
    fseek(file, 0, SEEK_END);
    *size = (size_t)ftell(file);
    char *contents = memory_allocate(*size, 1);
    rewind(file);
    *size = fread(contents, 1, *size, file);
    fclose(file);
    return contents;
}

/* Evenly from the first to the last. */
static size_t strip_member(size_t place, size_t count)
{
    return count <= STRIP_FRAMES ? place : place * (count - 1) / (STRIP_FRAMES - 1);
}

static void strip_of_frames(const char *frames, size_t count, FILE *strip)
{
    for (size_t place = 0; comm_rank() == 0 && place < STRIP_FRAMES && place < count; place++) {
        size_t size;
        char *path = results_frame(frames, strip_member(place, count)), *png = read_whole(path, &size);
        if (png)
            html_picture(strip, png, size);
        free(png);
        free(path);
    }
}

/* The logs are worth seeing also where the snapshots do not fit in memory, so a failure here is
 * only noted. */
static void strip_of_snapshots(const PathList *snapshots, Parameters *parameters, Units *units, FILE *strip)
{
    RenderSettings *render = &parameters->render;
    render->height = (uint64_t)fmin(fmax((double)render->height * STRIP_WIDTH / (double)render->width, 64),
                                    2 * STRIP_WIDTH);
    render->width = STRIP_WIDTH;
    View view = {0};
    Error error = {0};
    for (size_t place = 0; place < STRIP_FRAMES && place < snapshots->count && error.status == STATUS_DONE;
         place++) {
        Snapshot snapshot;
        Png png = {0};
        if (past_run_snapshot(snapshots->paths[strip_member(place, snapshots->count)], parameters, &snapshot,
                              &error) &&
            picture_draw(&view, &snapshot, parameters, &png, &error)) {
            html_picture(strip, png.data, png.size);
            *units = snapshot.header.units;
        }
        free(png.data);
        bodies_destroy(snapshot.bodies);
    }
    if (error.status == STATUS_DONE)
        return;
    say("Pictures are left out: %s", error.message);
    fputs("<p>Pictures are left out: ", strip);
    html_text(strip, text_of(error.message));
    fputs("</p>\n", strip);
}

/* Learns the run's units on the way, if it reads a snapshot. */
static void draw_strip(const char *folder, Parameters *parameters, bool redraw, Units *units, FILE *strip)
{
    char *frames = memory_printf("%s/" RUN_FRAMES, folder);
    const size_t count = results_frame_count(frames);
    PathList snapshots = results_snapshots(folder);
    if (count && !redraw)
        strip_of_frames(frames, count, strip);
    else
        strip_of_snapshots(&snapshots, parameters, units, strip);
    path_list_free(&snapshots);
    free(frames);
}

static void write_parameters(const char *folder, FILE *page)
{
    size_t size;
    char *path = memory_printf("%s/parameters.ini", folder), *text = read_whole(path, &size);
    if (text) {
        fputs("<details><summary>Parameters</summary><pre>", page);
        html_text(page, (Text){text, size});
        fputs("</pre></details>\n", page);
    }
    free(text);
    free(path);
}

static void write_page(const char *folder, const Parameters *parameters, Units units, const char *strip,
                       FILE *page, Error *error)
{
    RunLogs logs;
    if (run_logs_read(folder, &logs, error)) {
        fprintf(page, "%s<title>", head);
        html_text(page, text_of(folder));
        fputs("</title>\n<h1>Orbis run: ", page);
        html_text(page, text_of(folder));
        fputs("</h1>\n", page);
        run_summary_write(&logs, parameters, units, page);
        fprintf(page, "<section>\n%s</section>\n<section>\n", strip);
        run_plots_write(&logs, parameters, units, page, error);
        fputs("</section>\n", page);
        write_parameters(folder, page);
        fputs("</html>\n", page);
    }
    run_logs_free(&logs);
}

static bool holds(const char *folder, const char *name)
{
    char *path = memory_printf("%s/%s", folder, name);
    const bool found = comm_total(path_is_file(path)) > 0;
    free(path);
    return found;
}

static bool report(const char *folder, const char *output, Parameters *parameters, Error *error)
{
    if (!holds(folder, "parameters.ini") && !holds(folder, "diagnostics.csv"))
        return error_input(
            error, "%s is not the folder of a run, as it has no parameters.ini; name a run's output.dir",
            folder);
    if (!text_starts_with(text_of(path_extension(output)), ".htm"))
        return error_input(error, "a report is a web page; end the name %s with .html", output);
    const bool redraw = parameters_origin_within(parameters, "render.") != NULL;
    if (!past_run_settings(folder, parameters, error))
        return false;
    Units units = units_of_system(parameters->units);
    Part strip, page;
    part_open(&strip);
    draw_strip(folder, parameters, redraw, &units, strip.stream);
    fclose(strip.stream);
    part_open(&page);
    if (comm_rank() == 0)
        write_page(folder, parameters, units, strip.text, page.stream, error);
    fclose(page.stream);
    const bool written = comm_agree(error) && staged_write_whole(output, page.text, page.size, error);
    if (written)
        say("Wrote %s", output);
    free(strip.text);
    free(page.text);
    return written;
}

bool command_report(const Arguments *arguments, Error *error)
{
    char *folder = memory_printf("%s", arguments->parameters->input.file);
    char *output =
        arguments->output ? memory_printf("%s", arguments->output) : memory_printf("%s/report.html", folder);
    const bool done = report(folder, output, arguments->parameters, error);
    free(output);
    free(folder);
    return done;
}
