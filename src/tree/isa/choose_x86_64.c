#include "tree/kernels.h"

extern const Kernels kernels_avx512, kernels_avx2, kernels_portable;

const Kernels *kernels_choose(Vectors wanted)
{
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
    const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    if (avx512 && (wanted == VECTORS_AUTO || wanted == VECTORS_AVX512))
        return &kernels_avx512;
    if (avx2 && (wanted == VECTORS_AUTO || wanted == VECTORS_AVX2))
        return &kernels_avx2;
    return wanted == VECTORS_AUTO || wanted == VECTORS_PORTABLE ? &kernels_portable : NULL;
}
