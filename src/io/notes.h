/* What a format has no place for, as comment lines such as "# orbis time = 2.5". They head a text table, and
 * follow the parameters of a TIPSY file. */
#pragma once

#include "io/snapshot.h"

typedef struct {
    bool present;
    SnapshotHeader header;
    double comoving, counts[TYPE_COUNT];
} Notes;

/* The last line of a table, without which one that is cut within its last number would look whole. */
#define CLOSING_NOTE "# orbis end\n"

bool is_closing_note(Text line);

/* A new string of whole lines. */
char *notes_text(const SnapshotHeader *header, const uint64_t counts[TYPE_COUNT]);

/* Takes a line if it is a note, and ignores any other. Fails only for a note that cannot be understood. */
bool notes_take(Notes *notes, Text line, const char *path, uint64_t line_number, Error *error);

SnapshotHeader notes_header(const Notes *notes);
