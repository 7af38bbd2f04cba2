/* What the forms of `orbis help` share. */
#pragma once

extern const char help_launching[], help_statuses[], help_syntax[];

/* orbis(1), in roff. */
void print_man_page(void);

/* The tables that completion.bash reads. */
void print_completion_tables(void);
