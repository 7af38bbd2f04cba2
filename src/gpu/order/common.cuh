/* What the kernels of one order share. */
#pragma once

#include "gpu/heap.cuh"
#include "gpu/orders.cuh"
#include "gpu/warp.cuh"
#include "narrow.cuh"

#define inline __host__ __device__ inline
#include "tree/lane/series.h"
#undef inline

/* Each order has its own functions and types of these names, in an unnamed namespace. */
#define DEVICE_INLINE __device__ __forceinline__

namespace
{

struct RawPoint {
    double position[3], mass;
};

DEVICE_INLINE RawPoint load_raw_point(const Forest &forest, uint32_t body)
{
    return RawPoint{{__ldg(forest.position[0] + body), __ldg(forest.position[1] + body),
                     __ldg(forest.position[2] + body)},
                    __ldg(forest.mass + body)};
}

/* A body as a float offset in the solver's units, and its mass. */
DEVICE_INLINE float4 point_from(const RawPoint &raw, const Method &method, const double origin[3])
{
    return float4{narrow(raw.position[0] * method.length_scale - origin[0]),
                  narrow(raw.position[1] * method.length_scale - origin[1]),
                  narrow(raw.position[2] * method.length_scale - origin[2]),
                  narrow(raw.mass * method.mass_scale)};
}

DEVICE_INLINE float4 load_point(const Forest &forest, const Method &method, uint32_t body,
                                const double origin[3])
{
    return point_from(load_raw_point(forest, body), method, origin);
}

/* Whole quads, each with one instruction. */
template <int count> DEVICE_INLINE void load_quads(const float *from, float *to)
{
#pragma unroll
    for (int n = 0; n < count; n += 4) {
        const float4 quad = *(const float4 *)(from + n);
        to[n] = quad.x;
        to[n + 1] = quad.y;
        to[n + 2] = quad.z;
        to[n + 3] = quad.w;
    }
}

template <int count> DEVICE_INLINE void store_quads(float *to, const float *from)
{
#pragma unroll
    for (int n = 0; n < count; n += 4)
        *(float4 *)(to + n) = float4{from[n], from[n + 1], from[n + 2], from[n + 3]};
}

} // namespace
