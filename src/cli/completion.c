/* The commands and the parameters as arrays of bash. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/help.h"
#include "core/parameter_table.h"

static const char *operands_of(const Command *command)
{
    switch (command->operands) {
    case OPERANDS_TOPIC:
        return "topic";
    case OPERANDS_FOLDERS:
        return "many";
    case OPERANDS_IN_OUT:
        return "2";
    default:
        return "1";
    }
}

static void print_values(const Parameter *row)
{
    if (row->kind == KIND_SWITCH)
        fputs("yes no", stdout);
    if (row->kind == KIND_PATH)
        fputs("/", stdout);
    for (const char *const *choice = row->choices; choice && *choice; choice++)
        printf("%s%s", choice == row->choices ? "" : " ", *choice);
}

void print_completion_tables(void)
{
    puts("declare -gA _orbis_usage=(");
    for (const Command *command = commands; command->name; command++)
        printf("    [%s]='%s'\n", command->name, command->usage);
    puts(")\ndeclare -gA _orbis_operands=(");
    for (const Command *command = commands; command->name; command++)
        printf("    [%s]=%s\n", command->name, operands_of(command));
    puts(")\ndeclare -gA _orbis_values=(");
    for (const Parameter *row = parameter_table; row->key; row++) {
        printf("    [%s]='", row->key);
        print_values(row);
        puts("'");
    }
    puts(")");
}
