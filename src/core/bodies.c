#include "core/bodies.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/threads.h"

void *column_data(const Column *column)
{
    void *data;
    memcpy(&data, column->handle, sizeof data);
    return data;
}

static void column_set_data(const Column *column, void *data) { memcpy(column->handle, &data, sizeof data); }

/* Keeps the first `kept` elements, and expects `count`. */
static void *regrow(const Bodies *bodies, void *block, size_t kept, size_t count, size_t size)
{
    void *grown = memory_with_room(count, bodies->capacity, size);
    if (kept)
        memcpy(grown, block, kept * size);
    free(block);
    return grown;
}

/* Pages that are never written cost nothing, so commands that compute no forces do not pay for these. */
static void allocate_results(Bodies *bodies, size_t count)
{
    for (int k = 0; k < 3; k++)
        bodies->acceleration[k] = regrow(bodies, bodies->acceleration[k], 0, count, sizeof(double));
    bodies->potential = regrow(bodies, bodies->potential, 0, count, sizeof(double));
}

Bodies *bodies_create(size_t count)
{
    static const char *const position_names[] = {"x", "y", "z"}, *const velocity_names[] = {"vx", "vy", "vz"};
    Bodies *bodies = memory_zeroed(1, sizeof *bodies);
    for (int k = 0; k < 3; k++) {
        bodies_add_column(bodies, position_names[k], sizeof(double), &bodies->position[k]);
        bodies_add_column(bodies, velocity_names[k], sizeof(double), &bodies->velocity[k]);
    }
    bodies_add_column(bodies, "mass", sizeof(double), &bodies->mass);
    bodies_add_column(bodies, "id", sizeof(uint64_t), &bodies->id);
    bodies_add_column(bodies, "type", sizeof(uint8_t), &bodies->type);
    bodies_resize(bodies, count);
    bodies_add_column(bodies, "level", sizeof(uint8_t), &bodies->level);
    bodies_add_column(bodies, "galaxy", sizeof(uint16_t), &bodies->galaxy);
    return bodies;
}

Bodies *bodies_select(const Bodies *bodies, const uint32_t *index, size_t count)
{
    Bodies *selection = bodies_create(count);
    for (size_t c = 0; c < selection->column_count; c++)
        column_gather(&bodies->columns[c], index, count, column_data(&selection->columns[c]));
    return selection;
}

void bodies_add_quad(Bodies *bodies)
{
    static const char *const names[3][3] = {
        {"quad_x", "quad_vx", "quad_ax"}, {"quad_y", "quad_vy", "quad_ay"}, {"quad_z", "quad_vz", "quad_az"}};
    for (int k = 0; k < 3; k++) {
        bodies_add_column(bodies, names[k][0], sizeof(Quad), &bodies->quad.position[k]);
        bodies_add_column(bodies, names[k][1], sizeof(Quad), &bodies->quad.velocity[k]);
        bodies_add_column(bodies, names[k][2], sizeof(Quad), &bodies->quad.acceleration[k]);
        for (size_t i = 0; i < bodies->count; i++) {
            bodies->quad.position[k][i] = bodies->position[k][i];
            bodies->quad.velocity[k][i] = bodies->velocity[k][i];
        }
    }
    bodies_add_column(bodies, "quad_potential", sizeof(Quad), &bodies->quad.potential);
}

void bodies_destroy(Bodies *bodies)
{
    if (!bodies)
        return;
    for (size_t c = 0; c < bodies->column_count; c++)
        free(column_data(&bodies->columns[c]));
    for (int k = 0; k < 3; k++)
        free(bodies->acceleration[k]);
    free(bodies->potential);
    free(bodies->columns);
    free(bodies);
}

void bodies_add_column(Bodies *bodies, const char *name, size_t size, void *handle)
{
    const size_t last = bodies->column_count++;
    bodies->columns = memory_resize(bodies->columns, last, last + 1, sizeof(Column));
    bodies->columns[last] = (Column){.name = name, .size = size, .handle = handle};
    void *data = memory_with_room(bodies->count, bodies->capacity, size);
    column_set_data(&bodies->columns[last], memset(data, 0, bodies->count * size));
}

void bodies_remove_column(Bodies *bodies, void *handle)
{
    size_t kept = 0;
    for (size_t c = 0; c < bodies->column_count; c++) {
        if (bodies->columns[c].handle == handle)
            free(column_data(&bodies->columns[c]));
        else
            bodies->columns[kept++] = bodies->columns[c];
    }
    bodies->column_count = kept;
}

void bodies_resize(Bodies *bodies, size_t count)
{
    if (count + COLUMN_HEADROOM > bodies->capacity) {
        /* Only bodies that have grown get room to spare. */
        bodies->capacity = count + (bodies->count ? count / 16 : 0) + COLUMN_HEADROOM;
        allocate_results(bodies, count);
        for (size_t c = 0; c < bodies->column_count; c++) {
            const Column *column = &bodies->columns[c];
            column_set_data(column, regrow(bodies, column_data(column), bodies->count, count, column->size));
        }
    }
    if (bodies->level && count > bodies->count) {
        memset(bodies->level + bodies->count, 0, count - bodies->count);
        memset(bodies->galaxy + bodies->count, 0, (count - bodies->count) * sizeof *bodies->galaxy);
    }
    bodies->count = count;
}

static inline __attribute__((always_inline)) void gather(const char *from, size_t size, const uint32_t *index,
                                                         Span span, char *to)
{
    /* The order is nearly the last one, but too shuffled for the processor to foresee. */
    enum { STEP = 8, AHEAD = 512 };
    size_t i = span.first;
    for (; i + AHEAD < span.end; i += STEP) {
        __builtin_prefetch(from + index[i + AHEAD] * size);
        for (size_t j = i; j < i + STEP; j++)
            memcpy(to + j * size, from + index[j] * size, size);
    }
    for (; i < span.end; i++)
        memcpy(to + i * size, from + index[i] * size, size);
}

static void gather_span(const Column *column, const uint32_t *index, Span span, void *out)
{
    const char *from = column_data(column);
    /* A constant size turns each copy into one move. */
    if (column->size == 8)
        gather(from, 8, index, span, out);
    else if (column->size == 4)
        gather(from, 4, index, span, out);
    else if (column->size == 2)
        gather(from, 2, index, span, out);
    else if (column->size == 1)
        gather(from, 1, index, span, out);
    else
        gather(from, column->size, index, span, out);
}

void column_gather(const Column *column, const uint32_t *index, size_t count, void *out)
{
    if (count <= THREADS_WORTHWHILE) { /* even a region of one thread takes longer than a few bodies do */
        gather_span(column, index, (Span){0, count}, out);
        return;
    }
#pragma omp parallel
    gather_span(column, index, threads_span(count), out);
}

void bodies_permute(Bodies *bodies, const uint32_t *order)
{
    for (size_t c = 0; c < bodies->column_count; c++) {
        const Column *column = &bodies->columns[c];
        void *old = column_data(column);
        if (column->size > sizeof(double)) {
            void *wide = memory_allocate(bodies->capacity, column->size);
            column_gather(column, order, bodies->count, wide);
            column_set_data(column, wide);
            free(old);
            continue;
        }
        column_gather(column, order, bodies->count, bodies->potential);
        if (column->size == sizeof(double)) {
            column_set_data(column, bodies->potential);
            bodies->potential = old;
        } else {
            memcpy(old, bodies->potential, bodies->count * column->size);
        }
    }
}
