/* The value of one key, between its text and its field. `owner` is the struct that holds it. */
#pragma once

#include "core/parameter_table.h"
#include "core/text.h"

/* False if the text is not what parameter_expects says. Paths are relative to `file`, if there is one.
 * While `units` are unknown, a quantity's unit is checked and then ignored. */
bool parameter_set(const Parameter *row, void *owner, Text value, const char *file, Units units);

/* Whether a value names a unit that depends on the simulation's own. */
bool parameter_has_unit(const Parameter *row, Text value);

/* Frees what the field owns. */
void parameter_clear(const Parameter *row, void *owner);

bool parameter_is_zero(const Parameter *row, const void *owner);

/* Both return a new string. The second is a phrase such as "a number from 0 to 9". */
char *parameter_format(const Parameter *row, const void *owner);
char *parameter_expects(const Parameter *row);
