#include "tree/kernels.h"

extern const Kernels kernels_portable;

const Kernels *kernels_choose(Vectors wanted)
{
    return wanted == VECTORS_AUTO || wanted == VECTORS_PORTABLE ? &kernels_portable : NULL;
}
