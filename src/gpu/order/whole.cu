/* The kernels of one order, but for the walk of a short range. */
constexpr bool SHORT_RANGE = false;

#include "gpu/order/fit.cuh"
#include "gpu/order/walk.cuh"

void FOR_ORDER(walk_short_range)(WalkTask task, WalkBlocks *blocks);

const OrderKernels *FOR_ORDER(kernels)(void)
{
    static const OrderKernels kernels = {fit_nodes, walk, FOR_ORDER(walk_short_range)};
    return &kernels;
}
