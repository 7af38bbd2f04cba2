/* Between a run of points and the cells that each reaches. A vector holds a line of cells along z. */
#include "pm/layout.h"
#include "tree/vector/entries.h"

typedef float Line __attribute__((vector_size(LINE * sizeof(float)), aligned(4), may_alias));
typedef float Piece __attribute__((vector_size(DOUBLE_LANES * sizeof(float)), aligned(4), may_alias));

typedef struct {
    int32_t first[3][RUN_POINTS]; /* cell of the patch */
    float weight[3][RUN_POINTS][LINE];
} Stencils;

ALWAYS_INLINE void place_points(const Patch *patch, Span points, Stencils *restrict stencils)
{
    const Cloud cloud = patch->cloud;
    const size_t count = points.end - points.first;
    for (int k = 0; k < 3; k++) {
        const double *position = cloud.position[k] + points.first;
        const int64_t low = patch->own.low[k];
        float part[RUN_POINTS];
        for (size_t i = 0; i < count; i++) {
            const double coordinate = cell_coordinate(&cloud, k, position[i]);
            const int64_t whole = whole_part(coordinate);
            part[i] = (float)(coordinate - (double)whole);
            stencils->first[k][i] =
                (int32_t)(patch->folded ? (int64_t)wrap_cell(whole - low, patch->side) : whole - low);
        }
        for (size_t i = 0; i < count; i++) {
            Line weight = *(const Line *)patch->spline[PATCH_HIGHEST_ORDER - 1];
#pragma GCC unroll 8
            for (int power = PATCH_HIGHEST_ORDER - 2; power >= 0; power--)
                weight = weight * part[i] + *(const Line *)patch->spline[power];
            *(Line *)stencils->weight[k][i] = weight;
        }
    }
}

ALWAYS_INLINE void spread_points(int order, const Patch *patch, Span points, const double *mass, Span planes,
                                 double *restrict cells)
{
    enum { PIECES = LINE / DOUBLE_LANES };
    const size_t row = summed_row(&patch->own), across_plane = summed_plane(&patch->own);
    Stencils stencils;
    place_points(patch, points, &stencils);
    for (size_t i = 0; i < points.end - points.first; i++) {
        if ((size_t)stencils.first[0][i] >= planes.end ||
            (size_t)stencils.first[0][i] + (size_t)order <= planes.first)
            continue;
        vdouble line[PIECES];
        for (int piece = 0; piece < PIECES; piece++)
            line[piece] = mass[points.first + i] *
                          __builtin_convertvector(((const Piece *)stencils.weight[2][i])[piece], vdouble);
        double across[LINE];
#pragma GCC unroll 8
        for (int y = 0; y < LINE; y++)
            across[y] = stencils.weight[1][i][y];
        for (int x = 0; x < order; x++) {
            const size_t plane = (size_t)stencils.first[0][i] + (size_t)x;
            if (plane < planes.first || plane >= planes.end)
                continue;
            double *cell = cells + (plane - planes.first) * across_plane +
                           (size_t)stencils.first[1][i] * row + stencils.first[2][i];
            for (int piece = 0; piece < PIECES; piece++, cell += DOUBLE_LANES) {
                const vdouble share = (double)stencils.weight[0][i][x] * line[piece];
#pragma GCC unroll 8
                for (int y = 0; y < order; y++)
                    *(vdouble_unaligned *)(cell + (size_t)y * row) += across[y] * share;
            }
        }
    }
}

ALWAYS_INLINE void interpolate_points(int order, const Patch *patch, Span points, const float *const *planes,
                                      float *restrict values)
{
    const size_t row = patch->own.size[2];
    Stencils stencils;
    place_points(patch, points, &stencils);
    for (size_t i = 0; i < points.end - points.first; i++) {
        const size_t corner = (size_t)stencils.first[1][i] * row + (size_t)stencils.first[2][i];
        Line lines[PATCH_HIGHEST_ORDER] = {0}, halves[2] = {0};
#pragma GCC unroll 8
        for (int x = 0; x < order; x++) {
            const float *cell = planes[stencils.first[0][i] + x] + corner;
#pragma GCC unroll 8
            for (int y = 0; y < order; y++)
                lines[y] += stencils.weight[0][i][x] * *(const Line *)(cell + (size_t)y * row);
        }
#pragma GCC unroll 8
        for (int y = 0; y < order; y++)
            halves[y % 2] += stencils.weight[1][i][y] * lines[y];
        *(Line *)stencils.weight[2][i] *= halves[0] + halves[1];
    }
    /* Apart, so that no point waits for the end of the last one's chain. */
    for (size_t i = 0; i < points.end - points.first; i++) {
        const float *term = stencils.weight[2][i];
        values[points.first + i] =
            ((term[0] + term[1]) + (term[2] + term[3])) + ((term[4] + term[5]) + (term[6] + term[7]));
    }
}

/* The usual order gets loops of its own. */
void FOR_ISA(spread)(const Patch *patch, Span points, const double *mass, Span planes, double *cells)
{
    if (patch->cloud.order == PATCH_HIGHEST_ORDER)
        spread_points(PATCH_HIGHEST_ORDER, patch, points, mass, planes, cells);
    else
        spread_points(patch->cloud.order, patch, points, mass, planes, cells);
}

void FOR_ISA(interpolate)(const Patch *patch, Span points, const float *const *planes, float *values)
{
    if (patch->cloud.order == PATCH_HIGHEST_ORDER)
        interpolate_points(PATCH_HIGHEST_ORDER, patch, points, planes, values);
    else
        interpolate_points(patch->cloud.order, patch, points, planes, values);
}
