/* The primitives of vector/simd.h in plain GNU C, 128 bits wide, for any processor.
 * Every instruction set defines these same names. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#define FOR_ISA(name) name##_portable
#define ISA_NAME "portable"
enum { LANES = 4, ROUGH_BITS = 22 };

#include "tree/vector/types.h"

/* A truth value for each lane; masks combine with &, | and ~. */
typedef vint vmask;

static inline vmask less(vfloat a, vfloat b) { return a < b; }
static inline vmask less_equal(vfloat a, vfloat b) { return a <= b; }
static inline vmask less_int(vint a, vint b) { return a < b; }

/* Lane i is bit i. */
static inline unsigned mask_bits(vmask mask)
{
    const vint bit = mask & (vint){1, 2, 4, 8};
    uint64_t halves[2];
    memcpy(halves, &bit, sizeof halves);
    const uint64_t both = halves[0] | halves[1];
    return (unsigned)(both | both >> 32);
}

static inline vmask bits_mask(unsigned bits) { return ((vint){1, 2, 4, 8} & (int)bits) != 0; }

static inline vfloat choose(vmask mask, vfloat yes, vfloat no)
{
    return (vfloat)((mask & (vint)yes) | (~mask & (vint)no));
}

/* Zero in the other lanes, whatever they held. */
static inline vfloat where(vmask mask, vfloat v) { return (vfloat)(mask & (vint)v); }

/* Both give b where a is not a number. */
static inline vfloat minimum(vfloat a, vfloat b) { return choose(a < b, a, b); }
static inline vfloat maximum(vfloat a, vfloat b) { return choose(a > b, a, b); }

static inline vfloat square_root(vfloat v)
{
    return (vfloat){sqrtf(v[0]), sqrtf(v[1]), sqrtf(v[2]), sqrtf(v[3])};
}

/* Good to ROUGH_BITS. */
static inline vfloat rough_inverse(vfloat v) { return 1 / v; }
static inline vfloat rough_inverse_root(vfloat v) { return 1 / square_root(v); }

/* The permutation that puts the lanes named by `bits` first and the others last. */
static inline vint selected_first(unsigned bits)
{
    static const vint order[16] = {{0, 1, 2, 3}, {0, 1, 2, 3}, {1, 0, 2, 3}, {0, 1, 2, 3},
                                   {2, 0, 1, 3}, {0, 2, 1, 3}, {1, 2, 0, 3}, {0, 1, 2, 3},
                                   {3, 0, 1, 2}, {0, 3, 1, 2}, {1, 3, 0, 2}, {0, 1, 3, 2},
                                   {2, 3, 0, 1}, {0, 2, 3, 1}, {1, 2, 3, 0}, {0, 1, 2, 3}};
    return order[bits];
}

static inline vfloat permute(vfloat v, vint lanes)
{
    return (vfloat){v[lanes[0]], v[lanes[1]], v[lanes[2]], v[lanes[3]]};
}

/* The lanes named by `bits` first, in order; the rest are undefined. */
static inline vint compress(vint v, unsigned bits) { return (vint)permute((vfloat)v, selected_first(bits)); }

static inline vfloat narrow(vdouble low, vdouble high)
{
    return (vfloat){(float)low[0], (float)low[1], (float)high[0], (float)high[1]};
}

/* A quad is four adjacent lanes. Quad q is read from row[q]. */
static inline vfloat load_quads(const float *const row[LANES / 4])
{
    return (vfloat){row[0][0], row[0][1], row[0][2], row[0][3]};
}

/* As load_quads, and again for the next four floats of each row. */
static inline void load_quad_pairs(const float *const row[LANES / 4], vfloat *first, vfloat *second)
{
    *first = load_quads(row);
    *second = load_quads((const float *[]){row[0] + 4});
}

/* As load_quads, for rows of doubles, less an origin. */
static inline vfloat load_offset_quads(const double *const row[LANES / 4], const double origin[4])
{
    return narrow((vdouble){row[0][0], row[0][1]} - (vdouble){origin[0], origin[1]},
                  (vdouble){row[0][2], row[0][3]} - (vdouble){origin[2], origin[3]});
}

/* Within each quad, lane i of out[k] is lane k of in[i]. */
static inline void transpose_quads(const vfloat in[4], vfloat out[4])
{
    for (int k = 0; k < 4; k++)
        out[k] = (vfloat){in[0][k], in[1][k], in[2][k], in[3][k]};
}

/* Lane by lane, over the quads of a vector. */
static inline float4 sum_quads(vfloat v) { return v; }
static inline float4 greatest_quad(vfloat v) { return v; }

static inline vdouble exact_inverse_root(vdouble v) { return 1 / (vdouble){sqrt(v[0]), sqrt(v[1])}; }

/* Lane i is bit i. */
static inline int bits_at_most(vdouble v, double bound) { return (v[0] <= bound) | (v[1] <= bound) << 1; }

/* High powers of small angles underflow, which is slow on x86. Returns the mode to restore. */
static inline unsigned flush_denormals(void) { return 0; }
static inline void restore_denormals(unsigned mode) { (void)mode; }
