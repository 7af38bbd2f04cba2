/* What a checkpoint remembers of a run's parameters, to tell the same run from another. A key is unchanged if
 * it has the value in force, or if it is given as it was then, whatever was derived from that.
 * Every function that takes Parameters is collective. */
#pragma once

#include "core/parameters.h"

/* Both are lines of "key=value". */
typedef struct {
    char *in_force;
    char *given; /* as typed; an input file stands as its checksum, so that it may move but not change */
} KeyRecord;

/* Each returns a new string. The second is for before anything is derived. */
char *keys_in_force(const Parameters *parameters);
char *keys_given(const Parameters *parameters);

/* Gives the unchanged keys the values in force, and refuses a change of the physics. `given` is from
 * keys_given, and is brought up to date for the next checkpoint. */
bool keys_restore(Parameters *parameters, char **given, const KeyRecord *old, Error *error);

/* Refuses a change of the physics among values that have been derived since. */
bool keys_check(const Parameters *parameters, const KeyRecord *old, Error *error);

/* A new string with a line for each key whose value in force has changed, or NULL if none has. */
char *keys_changed(const Parameters *parameters, const KeyRecord *old, double time);

void key_record_free(KeyRecord *record);
