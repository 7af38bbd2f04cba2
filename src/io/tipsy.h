/* TIPSY: a header, then a record for each body of gas, of dark matter and of stars, in that order.
 * A record starts with mass, position and velocity. Two files may accompany it: FILE.iord, a count and then
 * the IDs, and FILE.param, which has its units. */
#pragma once

#include "io/reader.h"

/* double time; uint32 bodies, dimensions, gas, dark, stars; and 4 bytes that some native files lack. */
enum {
    TIPSY_BODIES = 8,
    TIPSY_DIMENSIONS = 12,
    TIPSY_FAMILIES = 16,
    TIPSY_SHORT_HEADER = 28,
    TIPSY_HEADER = 32
};

typedef enum { FAMILY_GAS, FAMILY_DARK, FAMILY_STAR, FAMILY_COUNT } Family;

static inline Family tipsy_family(int type)
{
    return type == 0 ? FAMILY_GAS : type < 4 ? FAMILY_DARK : FAMILY_STAR;
}

/* In single precision. */
static inline size_t tipsy_record_size(Family family) { return 4 * (const size_t[]){12, 9, 11}[family]; }

/* TIPSY has G = 1, and its comoving velocities are dx/dt. These factors take our numbers to its own. */
Scale tipsy_scale(const SnapshotHeader *header);

/* A new string: the .param file, in the keys of PKDGRAV and ChaNGa, then our notes. */
char *tipsy_parameters_text(const SnapshotHeader *header, const uint64_t counts[TYPE_COUNT]);

/* Completes contents that have the time, and the counts as types 0, 1 and 4, from the .param file, if any. */
bool tipsy_parameters_read(const char *tipsy_path, Contents *contents, Error *error);
