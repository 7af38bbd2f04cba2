/* `orbis help`, and docs/parameters.md, from the tables of commands and of parameters. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/help.h"
#include "core/memory.h"
#include "core/parameter_value.h"
#include "mpi/comm.h"

enum { INDENT = 6, WIDTH = 80 };

const char help_launching[] = "Every command runs alone, or under mpirun on any number of ranks.";
const char help_statuses[] =
    "0 done, 2 bad usage or input, 1 a failure while running, 75 stopped early with a checkpoint.";
const char help_syntax[] =
    "A parameter file has [section] lines and key = value lines. Letter case does not matter in keys and "
    "choices. Comments start with # or ;, at the start of a line or after a space. Quote a value that holds "
    "either. Lists have commas or spaces between their numbers. Paths are relative to the file that names "
    "them. "
    "On the command line, section.key=value replaces the file's value.";

static void print_wrapped(const char *paragraph, int indent)
{
    int column = 0;
    for (Text rest = text_of(paragraph); rest.length;) {
        const Text word = text_take(&rest, ' ');
        if (column + 1 + (int)word.length > WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", column ? 1 : indent, "", (int)word.length, word.start);
    }
    putchar('\n');
}

static void print_command(const Command *command)
{
    printf("  orbis %s %s\n", command->name, command->usage);
    print_wrapped(command->summary, INDENT);
}

static void print_overview(void)
{
    printf("Orbis: gravitational N-body simulations.\n%s\n\n", help_launching);
    for (const Command *command = commands; command->name; command++)
        print_command(command);
    printf("  orbis --version\n\nExit status: %s\n", help_statuses);
}

static void print_key(const Parameter *row)
{
    char *expected = parameter_expects(row);
    printf("  %s%s%s\n", row->key, row->initial ? " = " : "", row->initial ? row->initial : "");
    char *paragraph = memory_printf("%s Takes %s.", row->help, expected);
    print_wrapped(paragraph, INDENT);
    free(paragraph);
    free(expected);
}

static void print_all_keys(void)
{
    print_wrapped(help_syntax, 0);
    for (const Parameter *row = parameter_table; row->key; row++) {
        if (parameter_starts_section(row))
            putchar('\n');
        print_key(row);
    }
}

static void print_markdown(void)
{
    puts("# Parameters\n\n<!-- Written by `orbis help markdown`, from src/core/parameter_table.c. -->\n");
    print_wrapped(help_syntax, 0);
    for (const Parameter *row = parameter_table; row->key; row++) {
        if (parameter_starts_section(row))
            printf("\n## [%.*s]\n\n| Key | Default | Takes | Meaning |\n|---|---|---|---|\n",
                   (int)(parameter_name(row) - row->key - 1), row->key);
        char *expected = parameter_expects(row);
        printf("| `%s` | %s | %s | %s |\n", parameter_name(row), row->initial ? row->initial : "", expected,
               row->help);
        free(expected);
    }
}

/* The topic may be a whole key, a section, or a key without its section. */
static bool print_matching_keys(const char *topic, Error *error)
{
    bool found = false;
    for (const Parameter *row = parameter_table; row->key; row++) {
        Text rest = text_of(row->key);
        if (row == parameter_find(topic) || !strcasecmp(topic, parameter_name(row)) ||
            (text_skip(&rest, topic) && text_starts_with(rest, "."))) {
            print_key(row);
            found = true;
        }
    }
    return found || parameter_unknown(topic, "help", error);
}

static void print_topic(const char *topic, Error *error)
{
    if (!topic)
        print_overview();
    else if (command_find(topic))
        print_command(command_find(topic));
    else if (!strcmp(topic, "keys"))
        print_all_keys();
    else if (!strcmp(topic, "markdown"))
        print_markdown();
    else if (!strcmp(topic, "man"))
        print_man_page();
    else if (!strcmp(topic, "completion"))
        print_completion_tables();
    else
        print_matching_keys(topic, error);
}

bool command_help(const Arguments *arguments, Error *error)
{
    if (comm_rank() == 0)
        print_topic(arguments->topic, error);
    return comm_agree(error);
}
