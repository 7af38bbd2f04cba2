/* The lowest levels of the kd order, with a warp for each segment. A node's bodies fill its team's rows from
 * the first, and each half of the team takes a child. */
#include "gpu/kd_split.cuh"

/* The first `left` of the team's bodies go to its first half, and the others to its second. */
__device__ static void divide_nodes(Held &held, const Team &team, unsigned left)
{
    const Keys keys = keys_of(held, team, choose_split(held, team, false));
    const Bracket tied = bracket_rank(keys, team, left);
    const unsigned own_below = count_below(keys, tied.low),
                   own_tied = count_below(keys, tied.high) - own_below;
    const unsigned before = sum_before(own_below | own_tied << 16, team.lanes);
    const unsigned all_ties = left - tied.below_low, ties_used = min(before >> 16, all_ties);
    const unsigned went_left = (before & 0xffff) + ties_used, first = (lane() & -team.lanes) * ROW_SIZE;
    unsigned ties = all_ties - ties_used, next_left = first + went_left;
    unsigned next_right = lane() * ROW_SIZE - went_left + team.lanes * ROW_SIZE / 2;
    uint16_t item[ROW_SIZE];
#pragma unroll
    for (unsigned j = 0; j < ROW_SIZE; j++)
        item[j] = held.item[lane()][j];
    __syncwarp();
#pragma unroll
    for (unsigned j = 0; j < ROW_SIZE; j++) {
        const bool below = keys.key[j] < tied.low, wins_tie = !below & (keys.key[j] < tied.high) & (ties > 0);
        const bool goes_left = below | wins_tie;
        if (j < team.own)
            held_at(held, goes_left ? next_left : next_right) = item[j];
        ties -= wins_tie;
        next_left += goes_left;
        next_right += !goes_left;
    }
    __syncwarp();
}

static __global__ void __launch_bounds__(WARP) finish_kernel(Ordering ordering)
{
    Held &held = shared_as<Held>();
    const Span segment = heap_span(ordering.run, ordering.segments + blockIdx.x);
    const unsigned count = (unsigned)span_length(segment);
    double origin[3];
    locate(ordering, ordering.from[segment.first + count / 2], origin);
    hold(held, ordering, origin, (count + WARP - 1) / WARP, [&](unsigned round) {
        const unsigned slot = round * WARP + lane();
        return uint2{slot, (unsigned)segment.first + min(slot, count - 1)};
    });
    Span node = segment;
    for (unsigned lanes = WARP; lanes > 0; lanes /= 2) {
        const unsigned bodies = (unsigned)span_length(node), earlier = lane() % lanes * ROW_SIZE;
        const size_t middle = bodies > LEAF_SIZE ? heap_middle(node) : node.end;
        divide_nodes(held, Team{lanes, bodies, min(bodies - min(bodies, earlier), (unsigned)ROW_SIZE)},
                     (unsigned)(middle - node.first));
        if (lanes > 1)
            node = lane() & lanes / 2 ? Span{middle, node.end} : Span{node.first, middle};
    }

    /* Each lane now holds two leaves, or one, or none. */
    uint32_t body[WARP];
#pragma unroll
    for (unsigned row = 0; row < WARP; row++)
        if (lane() < __shfl_sync(ALL_LANES, (unsigned)span_length(node), row))
            body[row] = ordering.from[segment.first + slot_of_item(held.item[row][lane()])];
    __syncwarp();
#pragma unroll
    for (unsigned row = 0; row < WARP; row++) {
        const unsigned place = __shfl_sync(ALL_LANES, (unsigned)node.first, row) + lane();
        if (place < __shfl_sync(ALL_LANES, (unsigned)node.end, row))
            ordering.to[place] = body[row];
    }
}

void finish_segments(Ordering ordering)
{
    launch(finish_kernel, ordering.segments, WARP, sizeof(Held), ordering);
}
