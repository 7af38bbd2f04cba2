#include "analysis/tool.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/memory.h"
#include "core/text.h"

enum { STREAMS = 3 };

static char *contents_of(FILE *file)
{
    fseek(file, 0, SEEK_END);
    const size_t size = (size_t)ftell(file);
    char *text = memory_zeroed(size + 1, 1);
    rewind(file);
    text[fread(text, 1, size, file)] = 0;
    return text;
}

/* Returns an errno. */
static int run_to_end(ToolCall call, FILE *const *streams, int *status)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int s = 0; s < STREAMS; s++)
        posix_spawn_file_actions_adddup2(&actions, fileno(streams[s]), s);
    if (call.folder)
        posix_spawn_file_actions_addchdir_np(&actions, call.folder);
    pid_t child;
    int cause = posix_spawnp(&child, call.words[0], &actions, NULL, (char *const *)call.words, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!cause && waitpid(child, status, 0) < 0)
        cause = errno == EINTR ? 0 : errno;
    return cause;
}

/* Its three streams are temporary files, which cannot fill up and stall it as pipes can. */
ToolOutcome tool_run(ToolCall call, char **output, Error *error)
{
    FILE *streams[STREAMS] = {tmpfile(), tmpfile(), tmpfile()};
    const bool ready = streams[0] && streams[1] && streams[2] &&
                       fputs(call.input ? call.input : "", streams[0]) != EOF &&
                       !fseek(streams[0], 0, SEEK_SET);
    int status = 0;
    const int cause = ready ? run_to_end(call, streams, &status) : errno;
    const ToolOutcome outcome = ready && !cause && !status ? TOOL_DONE
                                : ready && cause == ENOENT ? TOOL_MISSING
                                                           : TOOL_FAILED;
    if (outcome == TOOL_FAILED) {
        char *said = ready && !cause ? contents_of(streams[2]) : memory_printf("%s", strerror(cause));
        const Text reason = text_trim(text_of(said));
        error_failure(error, "%s failed: %.*s", call.words[0], (int)reason.length, reason.start);
        free(said);
    }
    if (output)
        *output = outcome == TOOL_DONE ? contents_of(streams[1]) : NULL;
    for (int s = 0; s < STREAMS; s++)
        if (streams[s])
            fclose(streams[s]);
    return outcome;
}
