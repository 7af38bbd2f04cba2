/* The man page, from the tables of commands and of parameters. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/help.h"
#include "core/parameter_value.h"
#include "core/version.h"

/* One line of text. Unescaped, these characters would be typeset as others, which a shell does not take. */
static void print_line(const char *text)
{
    static const char special[] = "-\\'`^~";
    static const char *const escapes[] = {"\\-", "\\e", "\\(aq", "\\(ga", "\\(ha", "\\(ti"};
    if (*text == '.')
        fputs("\\&", stdout);
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (found)
            fputs(escapes[found - special], stdout);
        else
            putchar(*text);
    }
    putchar('\n');
}

static void print_commands(void)
{
    puts(".SH COMMANDS");
    for (const Command *command = commands; command->name; command++) {
        printf(".TP\n.B orbis %s \\c\n", command->name);
        print_line(command->usage);
        print_line(command->summary);
    }
    puts(".TP\n.B orbis \\-\\-version\nPrints the version.");
}

static void print_parameters(void)
{
    puts(".SH PARAMETERS");
    print_line(help_syntax);
    for (const Parameter *row = parameter_table; row->key; row++) {
        if (parameter_starts_section(row))
            printf(".SS [%.*s]\n", (int)(parameter_name(row) - row->key - 1), row->key);
        printf(".TP\n\\fB%s\\fR%s", row->key, row->initial ? " = " : "");
        print_line(row->initial ? row->initial : "");
        print_line(row->help);
        char *expected = parameter_expects(row), *takes = NULL;
        string_append(&takes, "Takes %s.", expected);
        print_line(takes);
        free(takes);
        free(expected);
    }
}

void print_man_page(void)
{
    puts(".TH ORBIS 1 \"\" \"Orbis " ORBIS_VERSION "\"\n.nh\n.ad l\n"
         ".SH NAME\norbis \\- gravitational N-body simulations\n"
         ".SH SYNOPSIS\n[\\fBmpirun \\-np\\fI RANKS\\fR] \\fBorbis\\fI COMMAND\\fR [\\fIFILE\\fR ...] "
         "[\\fIsection.key\\fB=\\fIvalue\\fR ...]\n"
         ".SH DESCRIPTION");
    print_line(help_launching);
    puts("Messages go to standard error, and results to standard output.");
    print_commands();
    print_parameters();
    puts(".SH EXIT STATUS");
    print_line(help_statuses);
    puts(".SH ENVIRONMENT\n.TP\n.B OMP_NUM_THREADS\nThe threads of each rank.\n"
         ".SH FILES\nThese are below the prefix where Orbis was installed.\n"
         ".TP\n.I share/orbis/ics\nExample parameter files.\n"
         ".TP\n.I share/orbis/jobscripts\nSLURM jobs, for runs and for scaling studies.\n"
         ".TP\n.I share/doc/orbis\nThe manual, which starts at README.md.\n"
         ".SH EXAMPLES\n.EX\nmpirun \\-np 2 orbis run PREFIX/share/orbis/ics/demo.ini output.dir=demo\n"
         "orbis report demo\n.EE\n"
         ".SH SEE ALSO\n.BR mpirun (1),\n.BR sbatch (1)");
}
