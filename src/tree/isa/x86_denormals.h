#pragma once

#include <immintrin.h>

static inline unsigned flush_denormals(void)
{
    const unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    return mode;
}

static inline void restore_denormals(unsigned mode) { _mm_setcsr(mode); }
