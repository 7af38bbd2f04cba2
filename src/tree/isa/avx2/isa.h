/* The primitives of vector/simd.h for AVX2 with FMA. isa/portable/isa.h says what each one does. */
#pragma once

#include <immintrin.h>
#include <stdint.h>

#define FOR_ISA(name) name##_avx2
#define ISA_NAME "avx2"
enum { LANES = 8, ROUGH_BITS = 11 };

#include "tree/vector/types.h"

typedef vint vmask;

static inline vmask less(vfloat a, vfloat b) { return a < b; }
static inline vmask less_equal(vfloat a, vfloat b) { return a <= b; }
static inline vmask less_int(vint a, vint b) { return a < b; }
static inline unsigned mask_bits(vmask mask) { return (unsigned)_mm256_movemask_ps((vfloat)mask); }

static inline vmask bits_mask(unsigned bits)
{
    const vint lane = {1, 2, 4, 8, 16, 32, 64, 128};
    return (lane & (int)bits) == lane;
}

static inline vfloat choose(vmask mask, vfloat yes, vfloat no)
{
    return _mm256_blendv_ps(no, yes, (vfloat)mask);
}
static inline vfloat where(vmask mask, vfloat v) { return _mm256_and_ps((vfloat)mask, v); }
static inline vfloat minimum(vfloat a, vfloat b) { return _mm256_min_ps(a, b); }
static inline vfloat maximum(vfloat a, vfloat b) { return _mm256_max_ps(a, b); }
static inline vfloat square_root(vfloat v) { return _mm256_sqrt_ps(v); }
static inline vfloat rough_inverse(vfloat v) { return _mm256_rcp_ps(v); }
static inline vfloat rough_inverse_root(vfloat v) { return _mm256_rsqrt_ps(v); }

/* For each mask, eight lane numbers of four bits each. */
extern const uint32_t selected_first_avx2[256];

static inline vint selected_first(unsigned bits)
{
    return (vint)_mm256_srlv_epi32(_mm256_set1_epi32((int)selected_first_avx2[bits]),
                                   _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
}

static inline vfloat permute(vfloat v, vint lanes) { return _mm256_permutevar8x32_ps(v, (__m256i)lanes); }
static inline vint compress(vint v, unsigned bits) { return (vint)permute((vfloat)v, selected_first(bits)); }

static inline vfloat narrow(vdouble low, vdouble high)
{
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}

static inline vfloat load_quads(const float *const row[LANES / 4])
{
    return _mm256_loadu2_m128(row[1], row[0]);
}

static inline void load_quad_pairs(const float *const row[LANES / 4], vfloat *first, vfloat *second)
{
    *first = load_quads(row);
    *second = _mm256_loadu2_m128(row[1] + 4, row[0] + 4);
}

static inline vfloat load_offset_quads(const double *const row[LANES / 4], const double origin[4])
{
    const vdouble from = _mm256_loadu_pd(origin);
    return narrow(_mm256_loadu_pd(row[0]) - from, _mm256_loadu_pd(row[1]) - from);
}

static inline void transpose_quads(const vfloat in[4], vfloat out[4])
{
    const vfloat a = _mm256_shuffle_ps(in[0], in[1], 0x44), b = _mm256_shuffle_ps(in[2], in[3], 0x44),
                 c = _mm256_shuffle_ps(in[0], in[1], 0xee), d = _mm256_shuffle_ps(in[2], in[3], 0xee);
    out[0] = _mm256_shuffle_ps(a, b, 0x88);
    out[1] = _mm256_shuffle_ps(a, b, 0xdd);
    out[2] = _mm256_shuffle_ps(c, d, 0x88);
    out[3] = _mm256_shuffle_ps(c, d, 0xdd);
}

static inline float4 sum_quads(vfloat v) { return _mm256_castps256_ps128(v) + _mm256_extractf128_ps(v, 1); }

static inline float4 greatest_quad(vfloat v)
{
    return _mm_max_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
}

static inline vdouble exact_inverse_root(vdouble v) { return 1 / _mm256_sqrt_pd(v); }

static inline int bits_at_most(vdouble v, double bound)
{
    return _mm256_movemask_pd(_mm256_cmp_pd(v, _mm256_set1_pd(bound), _CMP_LE_OQ));
}

#include "tree/isa/x86_denormals.h"
