/* The commands. Every rank runs one; it returns false on all of them together, and main prints the error. */
#pragma once

#include "core/parameters.h"

typedef struct {
    /* The defaults, then the parameter file, then the overrides. A SNAPSHOT operand is its input.file. */
    Parameters *parameters;
    const char *output; /* -o OUT, or NULL */
    uint64_t repeat;    /* --repeat K, or 1 */
    const char *topic;  /* of help, or NULL */
    bool dry_run;
    const char **folders; /* of scaling */
    size_t folder_count;
} Arguments;

bool command_run(const Arguments *arguments, Error *error);
bool command_forces(const Arguments *arguments, Error *error);
bool command_ic(const Arguments *arguments, Error *error);
bool command_info(const Arguments *arguments, Error *error);
bool command_convert(const Arguments *arguments, Error *error);
bool command_compare(const Arguments *arguments, Error *error);
bool command_render(const Arguments *arguments, Error *error);
bool command_report(const Arguments *arguments, Error *error);
bool command_scaling(const Arguments *arguments, Error *error);
bool command_help(const Arguments *arguments, Error *error);

typedef enum {
    OPERANDS_PARAMETER_FILE,
    OPERANDS_SNAPSHOT,
    OPERANDS_IN_OUT,
    OPERANDS_FOLDERS,
    OPERANDS_TOPIC
} Operands;
enum { OPTION_OUTPUT = 1, OPTION_REPEAT = 2, OPTION_DRY_RUN = 4 };

typedef struct {
    const char *name;
    bool (*run)(const Arguments *arguments, Error *error);
    Operands operands;
    unsigned options;
    const char *usage, *summary;
} Command;

/* Ends with a row of zeros. */
extern const Command commands[];

/* The command of that name, or NULL. */
const Command *command_find(const char *name);

/* Reads the words that follow the command's name. The caller frees the arguments, also after a failure. */
bool arguments_parse(const Command *command, int count, char **words, Arguments *arguments, Error *error);
void arguments_free(Arguments *arguments);
