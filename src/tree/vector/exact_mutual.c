/* The direct sum among one rank's bodies, in which each pair is evaluated once and pulls both ways.
 *
 * The bodies are cut into tiles of one softening length. In round r, tile i meets tile r - i (modulo their
 * number), so no two threads share a tile, and each body's terms add up in one order. */
#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "tree/kdheap.h"
#include "tree/vector/entries.h"
#include "tree/vector/exact_lanes.h"

/* A vector of one tile meets this many bodies of the other, the rows, between its load and its store. */
enum { ROWS = 4 };

/* Small tiles keep many threads busy, and large ones spend less on summing lanes. */
enum { SMALLEST_TILE = 64, LARGEST_TILE = 512, TILES_WANTED = 32 };
enum { TILE_VECTORS = LARGEST_TILE / DOUBLE_LANES };

/* A tile's bodies and their sums, side by side in the first cache. */
typedef struct {
    vdouble position[3], mass, field[4];
} Packed;

static Target target_at(const Bodies *bodies, size_t i, double softening)
{
    return (Target){{bodies->position[0][i], bodies->position[1][i], bodies->position[2][i]}, softening};
}

static void add_to_results(const Bodies *bodies, size_t i, const ExactSum *sum, double own_mass,
                           double softening)
{
    for (int k = 0; k < 3; k++)
        bodies->acceleration[k][i] += sum->acceleration[k];
    bodies->potential[i] += sum->potential + coincident_potential(sum->coincident, own_mass, softening);
}

static void add_within(const Bodies *bodies, const Group *tile, Kernel kernel)
{
    for (size_t i = tile->span.first; i < tile->span.end; i++) {
        const Target target = target_at(bodies, i, tile->softening);
        ExactSum sum = {0};
        FOR_ISA(exact_add_block)(bodies, tile->span, tile->softening, kernel, &target, &sum);
        add_to_results(bodies, i, &sum, bodies->mass[i], tile->softening);
    }
}

/* For what the vectors leave over: pairs at one position, and the last few bodies of a group. */
static void add_one_way(const Bodies *bodies, Span targets, Span sources, double softening, Kernel kernel)
{
    for (size_t i = targets.first; i < targets.end && sources.first < sources.end; i++) {
        const Target target = target_at(bodies, i, softening);
        ExactSum sum = {0};
        FOR_ISA(exact_add_block)(bodies, sources, softening, kernel, &target, &sum);
        add_to_results(bodies, i, &sum, 0, softening);
    }
}

static void add_both_ways(const Bodies *bodies, Span a, Span b, double softening, Kernel kernel)
{
    add_one_way(bodies, a, b, softening, kernel);
    add_one_way(bodies, b, a, softening, kernel);
}

typedef struct {
    double position[3], mass;
} Row;

ALWAYS_INLINE vdouble distance2(const Packed *column, const Row *row, double core2)
{
    const vdouble x = column->position[0] - row->position[0], y = column->position[1] - row->position[1],
                  z = column->position[2] - row->position[2];
    return x * x + (y * y + (z * z + core2));
}

ALWAYS_INLINE void pull_together(PairLaw law, const Row *row, Lanes *sums, Packed *column)
{
    const vdouble x = column->position[0] - row->position[0], y = column->position[1] - row->position[1],
                  z = column->position[2] - row->position[2];
    const vdouble potential = law.g0 * law.u, f = -law.g1 * law.u * law.u * law.u;
    const vdouble on_row = f * column->mass, on_column = f * row->mass;
    *sums = (Lanes){sums->x + on_row * x, sums->y + on_row * y, sums->z + on_row * z,
                    sums->potential + potential * column->mass, sums->pull};
    column->field[0] -= on_column * x;
    column->field[1] -= on_column * y;
    column->field[2] -= on_column * z;
    column->field[3] += potential * row->mass;
}

/* Returns the lanes that are at the row's own position, and were left out. */
ALWAYS_INLINE int pull_closely(Softened pair, const Row *row, Lanes *sums, Packed *column)
{
    const vdouble r2 = distance2(column, row, pair.core2);
    pull_together(close_law(r2, pair), row, sums, column);
    return bits_at_most(r2, pair.core2);
}

/* Bodies first .. first + ROWS against the packed ones, which are `columns`. A pair's chain of instructions
 * is too long for the processor to overlap, so distances are found two vectors ahead, and their inverses one.
 * Where each tile's masses are `alike`, pairs pull with 1, and the sums take the mass afterwards. */
ALWAYS_INLINE void add_rows(const Bodies *bodies, size_t first, Span columns, Packed *restrict packed,
                            double softening, Kernel kernel, bool alike)
{
    const Softened pair = softened_by(kernel, softening);
    const double close2 = close_within2(pair);
    const size_t vectors = (columns.end - columns.first) / DOUBLE_LANES;
    Row rows[ROWS];
    vdouble r2[ROWS];
    for (size_t r = 0, i = first; r < ROWS; r++, i++) {
        rows[r] = (Row){{bodies->position[0][i], bodies->position[1][i], bodies->position[2][i]},
                        alike ? 1 : bodies->mass[i]};
        r2[r] = distance2(packed, &rows[r], pair.core2);
    }
    Lanes sums[ROWS] = {0};
    vdouble u[ROWS] = {0};
    uint16_t close[TILE_VECTORS + 1];
    size_t close_count = 0;
    for (size_t v = 0; v <= vectors; v++) {
        Packed *behind = packed - 1 + v, column = *behind;
        column.mass = alike ? 1 + (vdouble){0} : column.mass;
        int any_close = 0;
#pragma GCC unroll 8
        for (int r = 0; r < ROWS; r++) {
            pull_together(distant_law(u[r]), &rows[r], &sums[r], &column);
            any_close |= bits_at_most(r2[r], close2);
            u[r] = exact_inverse_root(r2[r]);
            r2[r] = distance2(&packed[v + 1], &rows[r], pair.core2);
        }
        for (int k = 0; k < 4; k++)
            behind->field[k] = column.field[k];
        if (__builtin_expect(any_close, 0)) {
            close[close_count++] = (uint16_t)v;
            for (int r = 0; r < ROWS; r++)
                u[r] = (vdouble){0};
        }
    }
#pragma GCC unroll 8
    for (size_t r = 0; r < ROWS; r++) {
        for (size_t c = 0; c < close_count && close[c] < vectors; c++)
            for (int same = pull_closely(pair, &rows[r], &sums[r], &packed[close[c]]); same;
                 same &= same - 1) {
                const size_t j =
                    columns.first + (size_t)(close[c] * DOUBLE_LANES + __builtin_ctz((unsigned)same));
                add_both_ways(bodies, (Span){first + r, first + r + 1}, (Span){j, j + 1}, softening, kernel);
            }
        const double mass = alike ? bodies->mass[columns.first] : 1;
        ExactSum sum = {0};
        add_lanes(&(Lanes){mass * sums[r].x, mass * sums[r].y, mass * sums[r].z, mass * sums[r].potential,
                           sums[r].pull},
                  &sum);
        add_to_results(bodies, first + r, &sum, 0, softening);
    }
}

static Span whole_multiple(Span span, size_t of)
{
    return (Span){span.first, span.end - (span.end - span.first) % of};
}

static bool masses_are_alike(const Bodies *bodies, Span span)
{
    return !memcmp(bodies->mass + span.first, bodies->mass + span.first + 1,
                   (span.end - span.first - 1) * sizeof(double));
}

static void add_between(const Bodies *bodies, const Group *a, const Group *b, Kernel kernel)
{
    const double softening = fmax(a->softening, b->softening);
    const Span rows = whole_multiple(a->span, ROWS), columns = whole_multiple(b->span, DOUBLE_LANES);
    const bool alike = masses_are_alike(bodies, a->span) && masses_are_alike(bodies, b->span);
    Packed room[TILE_VECTORS + 3], *packed = room + 1, *column = packed;
    for (size_t j = columns.first; j < columns.end; j += DOUBLE_LANES, column++) {
        column->mass = alike ? 1 + (vdouble){0} : load_doubles(bodies->mass + j);
        column->field[0] = column->field[1] = column->field[2] = column->field[3] = (vdouble){0};
        for (int k = 0; k < 3; k++)
            column->position[k] = load_doubles(bodies->position[k] + j);
    }
    room[0] = column[0] = column[1] = (Packed){0}; /* for the first and last rounds of add_rows */
    for (size_t i = rows.first; i < rows.end; i += ROWS)
        if (alike)
            add_rows(bodies, i, columns, packed, softening, kernel, true);
        else
            add_rows(bodies, i, columns, packed, softening, kernel, false);
    const double mass = alike ? bodies->mass[rows.first] : 1;
    column = packed;
    for (size_t j = columns.first; j < columns.end; j += DOUBLE_LANES, column++)
        for (int k = 0; k < 4; k++)
            *(vdouble_unaligned *)((k < 3 ? bodies->acceleration[k] : bodies->potential) + j) +=
                mass * column->field[k];
    add_both_ways(bodies, (Span){rows.end, a->span.end}, columns, softening, kernel);
    add_both_ways(bodies, a->span, (Span){columns.end, b->span.end}, softening, kernel);
}

static size_t cut_tiles(const KdHeap *heap, size_t size, Group *tiles)
{
    size_t count = 0;
    for (const Group *group = heap->groups; group < heap->groups + heap->group_count; group++)
        for (size_t first = group->span.first; first < group->span.end; first += size) {
            tiles[count] = *group;
            tiles[count++].span =
                (Span){first, first + size < group->span.end ? first + size : group->span.end};
        }
    return count;
}

void FOR_ISA(exact_mutual)(const Bodies *bodies, const KdHeap *heap, Kernel kernel)
{
    for (int k = 0; k < 3; k++)
        memset(bodies->acceleration[k], 0, bodies->count * sizeof(double));
    memset(bodies->potential, 0, bodies->count * sizeof(double));
    size_t size = SMALLEST_TILE;
    while (size < LARGEST_TILE && 2 * size * TILES_WANTED <= bodies->count)
        size *= 2;
    Group *tiles = memory_allocate(bodies->count / size + heap->group_count, sizeof *tiles);
    const size_t count = cut_tiles(heap, size, tiles);
#pragma omp parallel if (bodies->count * size > 16 * THREADS_WORTHWHILE)
    for (size_t round = 0; round < count; round++) {
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < count; i++) {
            const size_t j = (round + count - i) % count;
            if (i == j && tiles[i].massive)
                add_within(bodies, &tiles[i], kernel);
            if (i < j && (tiles[i].massive || tiles[j].massive))
                add_between(bodies, &tiles[i], &tiles[j], kernel);
        }
    }
    free(tiles);
}
