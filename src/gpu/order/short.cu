/* The walk that leaves the long range to a mesh. */
constexpr bool SHORT_RANGE = true;

#include "gpu/order/walk.cuh"

void FOR_ORDER(walk_short_range)(WalkTask task, WalkBlocks *blocks) { walk(task, blocks); }
