/* orbis render: a picture of a snapshot, or the frames and the movie of a run. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/picture.h"
#include "analysis/results.h"
#include "analysis/tool.h"
#include "cli/commands.h"
#include "cli/past_run.h"
#include "cli/say.h"
#include "core/memory.h"
#include "core/paths.h"
#include "io/staged_file.h"
#include "mpi/comm.h"

static bool draw_file(const char *from, const char *to, View *view, Parameters *parameters, Error *error)
{
    Snapshot snapshot;
    const bool first = view->extent == 0;
    const bool drawn = past_run_snapshot(from, parameters, &snapshot, error) &&
                       picture_write(to, view, &snapshot, parameters, error);
    bodies_destroy(snapshot.bodies);
    if (drawn && first)
        say("The view has render.extent=%.4g render.brightest=%.4g render.decades=%.3g", view->extent,
            view->brightest, view->decades);
    if (drawn && view->brightest == 0)
        say("No body of %s is in view; check render.centre and render.extent", from);
    if (drawn)
        say("Wrote %s", to);
    return drawn;
}

static bool render_snapshot(const char *path, const Arguments *arguments, Error *error)
{
    const char *extension = path_extension(path);
    const bool numbered = extension[0] && !extension[1 + strspn(extension + 1, "0123456789")];
    char *output =
        arguments->output
            ? memory_printf("%s", arguments->output)
            : memory_printf("%.*s.png", (int)(strlen(path) - (numbered ? 0 : strlen(extension))), path);
    const bool drawn = (text_is(text_of(path_extension(output)), ".png") ||
                        error_input(error, "a picture is a PNG file; end the name %s with .png", output)) &&
                       draw_file(path, output, &(View){0}, arguments->parameters, error);
    free(output);
    return drawn;
}

static uint64_t draw_snapshots(const char *folder, const char *frames, Parameters *parameters, Error *error)
{
    PathList snapshots = results_snapshots(folder);
    bool drawn =
        (snapshots.count ||
         error_input(error, "%s holds no snapshot_NNNN.hdf5; name a run's output.dir, or one snapshot",
                     folder)) &&
        results_make_folder(frames, error);
    View view = {0};
    for (size_t s = 0; drawn && s < snapshots.count; s++) {
        char *frame = results_frame(frames, s);
        drawn = draw_file(snapshots.paths[s], frame, &view, parameters, error);
        free(frame);
    }
    const uint64_t count = drawn ? snapshots.count : 0;
    path_list_free(&snapshots);
    return count;
}

/* ffmpeg runs in the frames' folder and is told that the movie is a file, so it takes no part of either name
 * for a pattern, an option or a protocol. Players want H.264 with even sides and 4:2:0 colour. */
static void encode_movie(const char *frames, uint64_t count, double frame_rate, const char *movie,
                         bool required, Error *error)
{
    char *whole = path_absolute(movie), *partial = memory_printf("file:%s.partial", whole);
    const Digits rate = digits_of(frame_rate), length = digits_of((double)count);
    // clang-format off
    const char *const words[] = {
        "ffmpeg", "-nostdin", "-loglevel", "error", "-y", "-framerate", rate.text, "-i", FRAME_NAME,
        "-frames:v", length.text, "-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2", "-pix_fmt", "yuv420p", "-crf", "16",
        "-movflags", "+faststart", "-f", "mp4", partial, NULL};
    // clang-format on
    const ToolOutcome outcome = tool_run((ToolCall){.words = words, .folder = frames}, NULL, error);
    if (outcome == TOOL_MISSING && required)
        error_failure(error,
                      "a movie needs ffmpeg, which is not on the PATH; install it. The frames are in %s",
                      frames);
    else if (outcome == TOOL_MISSING)
        say("The frames are in %s; a movie of them needs ffmpeg, which is not on the PATH", frames);
    else if (outcome == TOOL_DONE && !rename(partial + strlen("file:"), whole))
        say("Wrote %s from %" PRIu64 " frames", movie, count);
    else
        error_failure(error, "cannot write %s; choose another name with -o", movie);
    remove(partial + strlen("file:"));
    free(partial);
    free(whole);
}

/* The frames that a run drew may be all that is left of those times, so ours never go among them. */
static bool render_folder(const char *folder, const Arguments *arguments, Error *error)
{
    Parameters *parameters = arguments->parameters;
    const char *output = arguments->output;
    const bool names_movie = output && text_is(text_of(path_extension(output)), ".mp4"),
               names_folder = output && !names_movie;
    if (names_folder && *path_extension(output) && !path_is_folder(output))
        return error_input(
            error, "the -o of a run is a movie that ends with .mp4, or a folder for frames; %s is neither",
            output);
    bool redraw = names_folder;
    for (size_t k = 0; k < parameters->given_count; k++)
        redraw |= text_starts_with(text_of(parameters->given[k].key), "render.") &&
                  strcmp(parameters->given[k].key, "render.frame_rate") != 0;
    char *own = memory_printf("%s/" RUN_FRAMES, folder);
    char *frames = names_folder ? memory_printf("%s", output) : memory_printf("%s/rendered", folder);
    char *movie = names_movie ? memory_printf("%s", output)
                              : memory_printf("%s/movie.mp4", names_folder ? output : folder);
    const uint64_t kept = results_frame_count(own);
    if (kept && path_same_file(own, frames))
        error_input(error,
                    "%s holds the frames that the run drew, which would be replaced; choose another folder",
                    frames);
    if (comm_agree(error) && (!names_movie || staged_probe(movie, error)) &&
        past_run_settings(folder, parameters, error)) {
        redraw |= !kept;
        const uint64_t count = redraw ? draw_snapshots(folder, frames, parameters, error) : kept;
        if (count && comm_rank() == 0)
            encode_movie(redraw ? frames : own, count, parameters->render.frame_rate, movie, names_movie,
                         error);
    }
    free(own);
    free(frames);
    free(movie);
    return comm_agree(error);
}

bool command_render(const Arguments *arguments, Error *error)
{
    char *path = memory_printf("%s", arguments->parameters->input.file);
    const bool done = (path_is_folder(path) ? render_folder : render_snapshot)(path, arguments, error);
    free(path);
    return done;
}
