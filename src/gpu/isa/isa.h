/* The primitives of tree/lane/ for a GPU, where a vector is the one lane that a thread holds. */
#pragma once

#define FOR_ISA(name) name##_gpu

typedef float vfloat;
typedef int32_t vint;
typedef bool vmask;

static inline vmask less(vfloat a, vfloat b) { return a < b; }
static inline vmask less_equal(vfloat a, vfloat b) { return a <= b; }
static inline vfloat choose(vmask mask, vfloat yes, vfloat no) { return mask ? yes : no; }
static inline vfloat where(vmask mask, vfloat v) { return mask ? v : 0; }
static inline vfloat minimum(vfloat a, vfloat b) { return fminf(a, b); }
static inline vfloat maximum(vfloat a, vfloat b) { return fmaxf(a, b); }

/* The build asks for the quick forms of these, which err by two units in the last place. */
enum { ROUGH_BITS = 22 };
static inline vfloat square_root(vfloat v) { return sqrtf(v); }
static inline vfloat rough_inverse(vfloat v) { return 1 / v; }
static inline vfloat rough_inverse_root(vfloat v) { return rsqrtf(v); }
