/* One rank's bodies, as named columns: element i of each column belongs to body i.
 *
 * Reordering and migration carry every registered column, so a module that needs a value for each body
 * adds a column of its own. They also move columns in memory: read a column's pointer afresh afterwards. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "core/quad.h"

enum { TYPE_COUNT = 6 };

/* Indices within a rank are 32-bit. */
enum { RANK_BODY_LIMIT = 2000000000 };

/* What a run needs at its peak, for refusing one that cannot fit; docs/methods.md has the budget. */
enum { RUN_BYTES_PER_BODY = 140 };

/* Every column has room for this many more elements than there are bodies. */
enum { COLUMN_HEADROOM = 512 };

typedef struct {
    const char *name;
    size_t size;  /* of an element */
    void *handle; /* the address of the owner's typed pointer, which is kept up to date */
} Column;

typedef struct {
    size_t count, capacity;
    double *position[3], *velocity[3], *mass;
    uint64_t *id;
    uint8_t *type;
    uint8_t *level;   /* a body's time step is the longest one, halved this many times; 0 when created */
    uint16_t *galaxy; /* which galaxy a body started in, from 1; 0, for none, when created */

    /* The results of the latest force evaluation. They are not carried: their memory is the scratch
     * space of reordering, of migration and of the tree build. */
    double *acceleration[3], *potential;

    /* NULL unless the run is in quad precision. Then these are the state, and the doubles are rounded from
     * it. */
    struct {
        Quad *position[3], *velocity[3], *acceleration[3], *potential;
    } quad;

    Column *columns;
    size_t column_count;
} Bodies;

/* The values of the bodies are left for the caller to fill. */
Bodies *bodies_create(size_t count);
void bodies_destroy(Bodies *bodies);

/* A copy of bodies index[0 .. count), with the columns that bodies_create gives. */
Bodies *bodies_select(const Bodies *bodies, const uint32_t *index, size_t count);

/* Adds the quad columns, from the doubles. */
void bodies_add_quad(Bodies *bodies);

/* Adds a zeroed column. Its owner removes it before `handle` goes out of scope. */
void bodies_add_column(Bodies *bodies, const char *name, size_t size, void *handle);
void bodies_remove_column(Bodies *bodies, void *handle);
void *column_data(const Column *column);

/* Keeps the first `count` bodies, or all of them and room for more. */
void bodies_resize(Bodies *bodies, size_t count);

/* Body order[i] becomes body i. */
void bodies_permute(Bodies *bodies, const uint32_t *order);

/* Copies elements index[0 .. count) of a column to consecutive places. */
void column_gather(const Column *column, const uint32_t *index, size_t count, void *out);
