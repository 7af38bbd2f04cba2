#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "core/memory.h"
#include "core/paths.h"
#include "mpi/comm.h"

enum { LARGEST_PARAMETER_FILE = 1 << 22 };

/* Leaves the text of a parameter file in `text`, and returns its length. */
static size_t read_text(const char *path, char *text, Error *error)
{
    FILE *file = fopen(path, "r");
    const size_t length = file ? fread(text, 1, LARGEST_PARAMETER_FILE, file) : 0;
    if (!file || ferror(file))
        error_input(error, "cannot read %s: %s", path, strerror(errno));
    else if (length == LARGEST_PARAMETER_FILE || memchr(text, 0, length))
        error_input(
            error,
            "%s is not a parameter file in UTF-8 text; save it as one, or, if it holds bodies, give it as "
            "input.file=%s",
            path, path);
    if (file)
        fclose(file);
    return length;
}

/* One rank reads it, so that all see the same text and the file system sees one request. */
static bool load_parameter_file(Parameters *parameters, const char *path, Error *error)
{
    char *text = memory_allocate(LARGEST_PARAMETER_FILE + 1, 1);
    size_t length = comm_rank() == 0 ? read_text(path, text, error) : 0;
    bool loaded = comm_agree(error);
    if (loaded) {
        comm_broadcast(&length, sizeof length);
        comm_broadcast(text, length);
        text[length] = 0;
        make_spaces_plain(text, length);
        loaded = parameters_parse(parameters, path, text, error);
    }
    free(text);
    return loaded;
}

/* A file's name may hold '=' too, as in N=1000/start.hdf5, but a key has a dot and no slash. */
static bool is_override(const char *word)
{
    const size_t key_length = strcspn(word, "=/");
    if (word[key_length] != '=')
        return false;
    return memchr(word, '.', key_length) || !(strchr(word, '/') || path_is_file(word));
}

typedef struct {
    const char **operands, **overrides;
    int operand_count, override_count;
} Words;

static bool misused(const Command *command, const char *problem, const char *word, Error *error)
{
    return error_input(error, "%s %s; usage: orbis %s %s", problem, word, command->name, command->usage);
}

/* Takes the option at words[*at], with its value after '=' or in the next word. */
static bool take_option(const Command *command, char **words, int *at, Arguments *arguments, Error *error)
{
    const char *word = words[*at], *equals = strchr(word, '=');
    const Text name = {word, strcspn(word, "=")};
    const unsigned option = text_is(name, "-o") || text_is(name, "--output") ? OPTION_OUTPUT
                            : text_is(name, "--repeat")                      ? OPTION_REPEAT
                            : !strcmp(word, "--dry-run")                     ? OPTION_DRY_RUN
                                                                             : 0;
    if (!(option & command->options))
        return misused(command, "unknown option", word, error);
    if (option == OPTION_DRY_RUN) {
        arguments->dry_run = true;
        return true;
    }
    const char *value = equals ? equals + 1 : words[++*at];
    if (!value || !*value)
        return misused(command, "a value must follow", word, error);
    if (option == OPTION_OUTPUT)
        arguments->output = value;
    else if (!text_to_count(text_of(value), '.', &arguments->repeat) || !arguments->repeat)
        return misused(command, "--repeat takes a whole number from 1, not", value, error);
    return true;
}

static bool sort_words(const Command *command, int count, char **words, Words *sorted, Arguments *arguments,
                       Error *error)
{
    const int usual = command->operands == OPERANDS_IN_OUT ? 2 : 1,
              most = command->operands == OPERANDS_FOLDERS ? count : usual;
    for (int w = 0; w < count; w++) {
        if (words[w][0] == '-') {
            if (!take_option(command, words, &w, arguments, error))
                return false;
        } else if (is_override(words[w])) {
            sorted->overrides[sorted->override_count++] = words[w];
        } else if (sorted->operand_count < most) {
            sorted->operands[sorted->operand_count++] = words[w];
        } else {
            return misused(command, "unexpected argument", words[w], error);
        }
    }
    const bool optional = command->operands == OPERANDS_PARAMETER_FILE || command->operands == OPERANDS_TOPIC;
    return optional || sorted->operand_count >= usual ||
           misused(command, "a file name is missing for", command->name, error);
}

static bool take_operands(const Command *command, const Words *words, Arguments *arguments, Error *error)
{
    const char *first = words->operands[0];
    if (!first || command->operands == OPERANDS_TOPIC) {
        arguments->topic = first;
        return true;
    }
    if (command->operands == OPERANDS_FOLDERS) {
        arguments->folder_count = (size_t)words->operand_count;
        return true;
    }
    if (command->operands == OPERANDS_PARAMETER_FILE)
        return load_parameter_file(arguments->parameters, first, error);
    if (command->operands == OPERANDS_IN_OUT)
        arguments->output = words->operands[1];
    return parameters_set(arguments->parameters, text_of("input.file"), text_of(first), 0, error);
}

bool arguments_parse(const Command *command, int count, char **words, Arguments *arguments, Error *error)
{
    *arguments = (Arguments){.parameters = parameters_create(), .repeat = 1};
    arguments->folders = memory_zeroed((size_t)count + 1, sizeof(char *));
    Words sorted = {.operands = arguments->folders,
                    .overrides = memory_allocate((size_t)count, sizeof(char *))};
    bool parsed = sort_words(command, count, words, &sorted, arguments, error) &&
                  take_operands(command, &sorted, arguments, error);
    for (int w = 0; parsed && w < sorted.override_count; w++)
        parsed = parameters_override(arguments->parameters, sorted.overrides[w], error);
    free(sorted.overrides);
    return parsed && parameters_check(arguments->parameters, error);
}

void arguments_free(Arguments *arguments)
{
    parameters_destroy(arguments->parameters);
    free(arguments->folders);
}
