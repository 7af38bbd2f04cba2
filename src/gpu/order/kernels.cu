#include "gpu/order/fit.cuh"
#include "gpu/order/walk.cuh"

const OrderKernels *FOR_ORDER(kernels)(void)
{
    static const OrderKernels kernels = {fit_nodes, walk};
    return &kernels;
}
