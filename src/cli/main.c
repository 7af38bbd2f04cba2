#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/alarm.h"
#include "cli/commands.h"
#include "cli/say.h"
#include "core/memory.h"
#include "core/version.h"
#include "gpu/gpu.h"
#include "mpi/comm.h"
#include "mpi/transfer.h"

const Command commands[] = {
    {"run", command_run, OPERANDS_PARAMETER_FILE, OPTION_DRY_RUN,
     "[FILE.ini] [section.key=value ...] [--dry-run]",
     "Runs a simulation. The same command again resumes it from its checkpoint. --dry-run only prints the "
     "memory and disk that it will need."},
    {"ic", command_ic, OPERANDS_PARAMETER_FILE, OPTION_OUTPUT, "FILE.ini [section.key=value ...] -o OUT.hdf5",
     "Writes the initial conditions of a run, without running it."},
    {"forces", command_forces, OPERANDS_SNAPSHOT, OPTION_OUTPUT | OPTION_REPEAT,
     "SNAPSHOT [section.key=value ...] [-o OUT.hdf5] [--repeat K]",
     "Evaluates the forces once, and prints their cost and their error as JSON."},
    {"info", command_info, OPERANDS_SNAPSHOT, 0, "SNAPSHOT [section.key=value ...]",
     "Checks a file of bodies in any format, and describes it."},
    {"convert", command_convert, OPERANDS_IN_OUT, 0, "IN OUT [section.key=value ...]",
     "Writes the bodies of IN in the format that OUT is named for: .hdf5, .gadget, .tipsy, .txt or .csv."},
    {"compare", command_compare, OPERANDS_IN_OUT, 0, "A B [section.key=value ...]",
     "Prints, as JSON, how far the bodies of two snapshots differ, matched by ID. A run's folder stands for "
     "its last snapshot."},
    {"render", command_render, OPERANDS_SNAPSHOT, OPTION_OUTPUT,
     "SNAPSHOT_OR_DIR [render.key=value ...] [-o OUT]",
     "Draws a snapshot as a PNG picture, or a run's folder as frames and a movie."},
    {"report", command_report, OPERANDS_SNAPSHOT, OPTION_OUTPUT, "DIR [render.key=value ...] [-o OUT.html]",
     "Writes one page of plots and pictures about a run, which may still be going."},
    {"scaling", command_scaling, OPERANDS_FOLDERS, OPTION_OUTPUT, "DIR... [-o OUT.csv]",
     "Prints how runs scale, and writes that as scaling.csv and scaling.svg. A DIR is a run, or a folder of "
     "runs."},
    {"help", command_help, OPERANDS_TOPIC, 0,
     "[COMMAND | SECTION | KEY | keys | markdown | man | completion]",
     "Explains a command or the keys of a parameter file. The last three write the reference as Markdown, as "
     "a man page, and as tables for bash completion."},
    {0},
};

const Command *command_find(const char *name)
{
    for (const Command *command = commands; command->name; command++)
        if (!strcmp(command->name, name))
            return command;
    return NULL;
}

static bool unknown_command(const char *name, Error *error)
{
    for (const Command *command = commands; command->name; command++)
        if (2 * spelling_distance(name, command->name) <= strlen(command->name))
            return error_input(error, "unknown command '%s'; did you mean '%s'?", name, command->name);
    return error_input(error, "unknown command '%s'; `orbis help` lists them", name);
}

static bool has_word(int count, char **words, const char *word)
{
    for (int w = 0; w < count; w++)
        if (!strcmp(words[w], word))
            return true;
    return false;
}

static bool dispatch(int count, char **words, Error *error)
{
    if (count == 0)
        return error_input(error, "no command is given; `orbis help` lists them");
    if (has_word(count, words, "--version")) {
        if (comm_rank() == 0)
            puts("orbis " ORBIS_VERSION);
        return true;
    }
    const Command *command = command_find(words[0]);
    if (has_word(count, words, "--help") || has_word(count, words, "-h"))
        return command_help(&(Arguments){.topic = command ? command->name : NULL}, error);
    if (!command)
        return unknown_command(words[0], error);
    Arguments arguments;
    bool done = arguments_parse(command, count - 1, words + 1, &arguments, error);
    transfer_limit_chunks(arguments.parameters->chunk_bytes);
    done = done && command->run(&arguments, error);
    arguments_free(&arguments);
    return done;
}

/* Only the rank that ran out knows, so it speaks for itself and ends the others. */
static void out_of_memory(size_t bytes)
{
    fprintf(stderr, "orbis: rank %d found no memory for %.3g GB more; use more nodes or fewer bodies\n",
            comm_rank(), (double)bytes / 1e9);
    comm_abort(STATUS_FAILED);
}

static void gpu_failed(const char *message)
{
    fprintf(stderr, "orbis: rank %d: %s\n", comm_rank(), message);
    comm_abort(STATUS_FAILED);
}

/* A process that no launcher started is alone, but Open MPI would still spend a fifth of a second searching
 * for networks. Its helper must stay: lone processes without one remove each other's session folder. */
static void hasten_lone_start(void)
{
    const char *const launched[] = {"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "SLURM_STEP_ID",
                                    "ALPS_APP_PE"};
    for (size_t l = 0; l < sizeof launched / sizeof *launched; l++)
        if (getenv(launched[l]))
            return;
    setenv("OMPI_MCA_pml", "ob1", false);
}

int main(int argc, char **argv)
{
    signal(SIGXFSZ, SIG_IGN); /* a write past `ulimit -f` then fails like any other */
    if (argc > 1 && !strcmp(argv[1], "run"))
        alarm_catch_signals(); /* already, since a large job takes long to start */
    hasten_lone_start();
    comm_start(&argc, &argv);
    memory_on_exhaustion(out_of_memory);
    gpu_on_failure(gpu_failed);
    Error error = {0};
    if (dispatch(argc - 1, argv + 1, &error) && (fflush(stdout) || ferror(stdout)))
        error_failure(&error, "cannot write to standard output");
    if (!comm_agree(&error))
        say("orbis: %s", error.message);
    comm_finish();
    return (int)error.status;
}
