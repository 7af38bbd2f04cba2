/* The sources in this folder are compiled once for each instruction set, whose isa.h the include path
 * selects. FOR_ISA gives their external names a suffix, and kernels.h chooses among them at start-up. */
#pragma once

#include <stddef.h>
#include <string.h>

#include "tree/lane/arithmetic.h"

typedef vfloat vfloat_unaligned __attribute__((aligned(4), may_alias));
typedef vdouble vdouble_unaligned __attribute__((aligned(8), may_alias));

static inline vfloat load(const void *from) { return *(const vfloat_unaligned *)from; }
static inline vdouble load_doubles(const double *from) { return *(const vdouble_unaligned *)from; }
static inline void store(void *to, vfloat v) { *(vfloat_unaligned *)to = v; }

static inline unsigned first_bits(size_t count) { return (1U << (count < LANES ? count : LANES)) - 1; }
static inline vmask first_lanes(size_t count) { return bits_mask(first_bits(count)); }
static inline size_t count_bits(unsigned bits) { return (size_t)__builtin_popcount(bits); }

static inline vint lane_numbers(void)
{
    vint lane;
    for (int l = 0; l < LANES; l++)
        lane[l] = l;
    return lane;
}

/* from * scale - origin, subtracted in double so that near neighbours far from zero stay apart. */
static inline vfloat load_offsets(const double *from, double scale, double origin)
{
    return narrow(load_doubles(from) * scale - origin, load_doubles(from + DOUBLE_LANES) * scale - origin);
}

/* The sum of each vector's lanes: four at once cost little more than one. */
static inline float4 sum_each(vfloat a, vfloat b, vfloat c, vfloat d)
{
    vfloat rows[4];
    transpose_quads((vfloat[]){a, b, c, d}, rows);
    return sum_quads((rows[0] + rows[1]) + (rows[2] + rows[3]));
}

static inline float4 greatest_of_each(vfloat a, vfloat b, vfloat c, vfloat d)
{
    vfloat rows[4];
    transpose_quads((vfloat[]){a, b, c, d}, rows);
    return greatest_quad(maximum(maximum(rows[0], rows[1]), maximum(rows[2], rows[3])));
}

static inline float sum_lanes(vfloat v)
{
    const float4 quad = sum_quads(v);
    return (quad[0] + quad[1]) + (quad[2] + quad[3]);
}

static inline float greatest_lane(vfloat v)
{
    const float4 quad = greatest_quad(v);
    return larger(larger(quad[0], quad[1]), larger(quad[2], quad[3]));
}

/* The first `count` floats, in whole quads, of each of the rows id[0 .. LANES), as that many vectors. */
ALWAYS_INLINE void gather_columns(const float *table, size_t stride, const uint32_t *id, int count,
                                  vfloat *out)
{
#pragma GCC unroll 8
    for (int c = 0; c < count; c += 8) {
        vfloat quads[2][4];
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++) {
            const float *row[LANES / 4];
#pragma GCC unroll 4
            for (int q = 0; q < LANES / 4; q++)
                row[q] = table + id[4 * q + k] * stride + c;
            if (c + 4 < count)
                load_quad_pairs(row, &quads[0][k], &quads[1][k]);
            else
                quads[0][k] = load_quads(row);
        }
        transpose_quads(quads[0], out + c);
        if (c + 4 < count)
            transpose_quads(quads[1], out + c + 4);
    }
}
