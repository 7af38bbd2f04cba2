#pragma once

/* A cast would take three instructions, since the build asks for denormal results to be flushed. */
__device__ inline float narrow(double value)
{
    float result;
    asm("cvt.rn.f32.f64 %0, %1;" : "=f"(result) : "d"(value));
    return result;
}
