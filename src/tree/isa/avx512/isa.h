/* The primitives of vector/simd.h for AVX-512 F, DQ, BW and VL. isa/portable/isa.h says what each
 * one does. */
#pragma once

#include <immintrin.h>
#include <stdint.h>

#define FOR_ISA(name) name##_avx512
#define ISA_NAME "avx512"
enum { LANES = 16, ROUGH_BITS = 14 };

#include "tree/vector/types.h"

typedef __mmask16 vmask;

static inline vmask less(vfloat a, vfloat b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
static inline vmask less_equal(vfloat a, vfloat b) { return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ); }
static inline vmask less_int(vint a, vint b) { return _mm512_cmplt_epi32_mask((__m512i)a, (__m512i)b); }
static inline unsigned mask_bits(vmask mask) { return mask; }
static inline vmask bits_mask(unsigned bits) { return (vmask)bits; }

static inline vfloat choose(vmask mask, vfloat yes, vfloat no) { return _mm512_mask_blend_ps(mask, no, yes); }
static inline vfloat where(vmask mask, vfloat v) { return _mm512_maskz_mov_ps(mask, v); }
static inline vfloat minimum(vfloat a, vfloat b) { return _mm512_min_ps(a, b); }
static inline vfloat maximum(vfloat a, vfloat b) { return _mm512_max_ps(a, b); }
static inline vfloat square_root(vfloat v) { return _mm512_sqrt_ps(v); }
static inline vfloat rough_inverse(vfloat v) { return _mm512_rcp14_ps(v); }
static inline vfloat rough_inverse_root(vfloat v) { return _mm512_rsqrt14_ps(v); }

/* Merging into the source avoids the false dependency that the zeroing form has on some processors. */
static inline vint compress(vint v, unsigned bits)
{
    return (vint)_mm512_mask_compress_epi32((__m512i)v, (vmask)bits, (__m512i)v);
}

static inline vint selected_first(unsigned bits)
{
    const vint lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (vint)_mm512_mask_expand_epi32((__m512i)compress(lanes, bits),
                                          (vmask)(0xffffU << __builtin_popcount(bits)),
                                          (__m512i)compress(lanes, ~bits));
}

static inline vfloat permute(vfloat v, vint lanes) { return _mm512_permutexvar_ps((__m512i)lanes, v); }

static inline vfloat narrow(vdouble low, vdouble high)
{
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high), 1);
}

static inline vfloat load_quads(const float *const row[LANES / 4])
{
    vfloat v = _mm512_broadcast_f32x4(_mm_loadu_ps(row[0]));
    v = _mm512_mask_broadcast_f32x4(v, 0x00f0, _mm_loadu_ps(row[1]));
    v = _mm512_mask_broadcast_f32x4(v, 0x0f00, _mm_loadu_ps(row[2]));
    return _mm512_mask_broadcast_f32x4(v, 0xf000, _mm_loadu_ps(row[3]));
}

static inline vfloat load_halves(const float *low, const float *high)
{
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_loadu_ps(low)), _mm256_loadu_ps(high), 1);
}

static inline void load_quad_pairs(const float *const row[LANES / 4], vfloat *first, vfloat *second)
{
    const vfloat low = load_halves(row[0], row[1]), high = load_halves(row[2], row[3]);
    *first = _mm512_shuffle_f32x4(low, high, 0x88);
    *second = _mm512_shuffle_f32x4(low, high, 0xdd);
}

static inline vdouble load_two_rows(const double *low, const double *high)
{
    return _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_loadu_pd(low)), _mm256_loadu_pd(high), 1);
}

static inline vfloat load_offset_quads(const double *const row[LANES / 4], const double origin[4])
{
    const vdouble from = _mm512_broadcast_f64x4(_mm256_loadu_pd(origin));
    return narrow(load_two_rows(row[0], row[1]) - from, load_two_rows(row[2], row[3]) - from);
}

static inline void transpose_quads(const vfloat in[4], vfloat out[4])
{
    const vfloat a = _mm512_shuffle_ps(in[0], in[1], 0x44), b = _mm512_shuffle_ps(in[2], in[3], 0x44),
                 c = _mm512_shuffle_ps(in[0], in[1], 0xee), d = _mm512_shuffle_ps(in[2], in[3], 0xee);
    out[0] = _mm512_shuffle_ps(a, b, 0x88);
    out[1] = _mm512_shuffle_ps(a, b, 0xdd);
    out[2] = _mm512_shuffle_ps(c, d, 0x88);
    out[3] = _mm512_shuffle_ps(c, d, 0xdd);
}

static inline float4 sum_quads(vfloat v)
{
    const __m256 half = _mm512_castps512_ps256(v) + _mm512_extractf32x8_ps(v, 1);
    return _mm256_castps256_ps128(half) + _mm256_extractf128_ps(half, 1);
}

static inline float4 greatest_quad(vfloat v)
{
    const __m256 half = _mm256_max_ps(_mm512_castps512_ps256(v), _mm512_extractf32x8_ps(v, 1));
    return _mm_max_ps(_mm256_castps256_ps128(half), _mm256_extractf128_ps(half, 1));
}

/* The series of (1 - e)^(-1/2) to e^3 takes 14 bits to 53, and is far quicker than dividing. */
static inline vdouble exact_inverse_root(vdouble v)
{
    const vdouble y = _mm512_rsqrt14_pd(v), e = 1 - v * y * y;
    return y + y * e * (0.5 + e * (0.375 + e * 0.3125));
}

static inline int bits_at_most(vdouble v, double bound)
{
    return _mm512_cmp_pd_mask(v, _mm512_set1_pd(bound), _CMP_LE_OQ);
}

#include "tree/isa/x86_denormals.h"
