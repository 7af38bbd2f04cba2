/* The upper levels of the kd order, all the segments of a level at once. Only an index moves: the bodies are
 * nearly in order from the last build, so reading positions through it is nearly sequential.
 *
 * A sample of each segment gives its split and brackets its median. A histogram of the bracket finds the bin
 * that holds the median, whose bodies count as tied. They lie in a slab so thin that the halves barely
 * overlap, and the halves have exactly the sizes that the heap needs. */
#include "gpu/kd_split.cuh"

/* Segments below this size have a quarter of the sample. */
enum { LARGE_SEGMENT = 1 << 16 };

/* The bracket reaches so many standard deviations to either side. */
#define DEVIATIONS 4.5F

/* The first and last bins take what is outside the bracket. */
enum { BINS = 512, INNER_BINS = BINS - 2 };

/* A bin that holds more than this share of a segment is itself divided into bins, once. */
enum { CROWDED_ONE_IN = 256, ROUNDS = 2 };

/* A warp moves a row of a segment, and a block a tile. */
enum { ROW = 8 * WARP, TILE = ROW * (BLOCK_THREADS / WARP) };
static_assert(TILE == 2 * FINISH_SIZE, "the smallest segment that is divided here fills a tile");

struct Cut {
    Split<double> split;
    double low, width; /* of the bracket */
    Span span;
    uint32_t bin, ties;
    bool settled;
};

struct Level {
    Ordering ordering;
    uint32_t tiles; /* of each segment */
    Cut *cuts;
    uint32_t *histograms;
    uint16_t *bin;            /* by place in the index */
    unsigned long long *rows; /* bodies below the cut and, in the upper half, tied with it */
    bool last_round;
};

static __global__ void __launch_bounds__(WARP) sample_kernel(Level level)
{
    const Ordering &ordering = level.ordering;
    Held &held = shared_as<Held>();
    const Span span = heap_span(ordering.run, ordering.segments + blockIdx.x);
    const size_t count = span_length(span);
    const unsigned own = count < LARGE_SEGMENT ? ROW_SIZE / 4 : ROW_SIZE;
    const Team team = {WARP, own * WARP, own};
    const double stretch = (double)count / team.count;
    double origin[3];
    locate(ordering, ordering.from[span.first + count / 2], origin);
    hold(held, ordering, origin, own, [&](unsigned round) {
        const unsigned j = round * WARP + lane();
        const double place = (j + 0x1p-16 * (double)(unsigned)(random_bits(j) >> 48)) * stretch;
        return uint2{lane() * ROW_SIZE + round, (unsigned)span.first + (unsigned)place};
    });
    for (unsigned bin = lane(); bin < BINS; bin += WARP)
        level.histograms[(size_t)blockIdx.x * BINS + bin] = 0;
    const Split<float> split = choose_split(held, team, true);
    const Keys keys = keys_of(held, team, split);
    const unsigned rank = (unsigned)((double)(heap_middle(span) - span.first) / stretch);
    const unsigned reach = (unsigned)(0.5F * DEVIATIONS * sqrtf((float)team.count));
    const Bracket lower = bracket_rank(keys, team, rank - reach),
                  upper = bracket_rank(keys, team, rank + reach);
    const double low = lower.below_high == rank - reach ? lower.high : lower.low,
                 high = upper.below_low == rank + reach ? upper.low : upper.high;
    const double rounding = FLT_EPSILON * (fabs(low) + fabs(high)) + FLT_MIN;
    const Split<double> exact = {
        {origin[0] + split.origin[0], origin[1] + split.origin[1], origin[2] + split.origin[2]}, split.axis};
    if (lane() == 0)
        level.cuts[blockIdx.x] = Cut{exact, low - rounding, high - low + 2 * rounding, span, 0, 0, false};
}

/* Where the calling warp's row starts. It may be past the end of the segment. */
__device__ static size_t row_start(const Level &level, const Cut &cut)
{
    return cut.span.first + (size_t)(blockIdx.x % level.tiles) * TILE + threadIdx.x / WARP * ROW;
}

static __global__ void __launch_bounds__(BLOCK_THREADS) bin_kernel(Level level)
{
    const Ordering &ordering = level.ordering;
    const uint32_t segment = blockIdx.x / level.tiles;
    const Cut cut = level.cuts[segment];
    if (cut.settled)
        return;
    uint32_t *histogram = &shared_as<uint32_t>();
    for (unsigned bin = threadIdx.x; bin < BINS; bin += BLOCK_THREADS)
        histogram[bin] = 0;
    __syncthreads();

    /* All of a thread's loads come before its stores, so that they overlap. */
    const size_t first = row_start(level, cut) + lane();
    double key[ROW / WARP];
#pragma unroll
    for (unsigned j = 0; j < ROW / WARP; j++) {
        const uint32_t body = ordering.from[min(first + j * WARP, cut.span.end - 1)];
        key[j] = split_key(cut.split,
                           [&](int k) { return along(ordering.position, k)[body] * ordering.length_scale; });
    }
    const double per_bin = INNER_BINS / cut.width;
    unsigned before = 0;
#pragma unroll
    for (unsigned j = 0; j < ROW / WARP; j++) {
        if (first + j * WARP >= cut.span.end)
            break;
        const unsigned bin = (unsigned)fmin(fmax((key[j] - cut.low) * per_bin + 1, 0.0), BINS - 1.0);
        level.bin[first + j * WARP] = (uint16_t)bin;
        before += bin == 0;
        if (bin > 0 && bin < BINS - 1) /* the last bin's count is what remains */
            atomicAdd(&histogram[bin], 1U);
    }
    before = warp_sum(before);
    if (lane() == 0)
        atomicAdd(&histogram[0], before);
    __syncthreads();
    for (unsigned bin = threadIdx.x; bin < BINS; bin += BLOCK_THREADS)
        if (histogram[bin])
            atomicAdd(&level.histograms[(size_t)segment * BINS + bin], histogram[bin]);
}

/* Narrows the bracket to one bin or, in the rare case that it missed the median, moves it to that side. */
__device__ static void move_bracket(Cut *cut)
{
    enum { WIDER = 8 };
    const bool missed = cut->bin == 0 || cut->bin == BINS - 1;
    const double each = cut->width / INNER_BINS;
    cut->low += cut->bin == 0 ? -WIDER * cut->width : (cut->bin - 1) * each;
    cut->width = missed ? WIDER * cut->width : each;
}

/* A warp for each segment. */
static __global__ void choose_bin_kernel(Level level)
{
    Cut cut = level.cuts[blockIdx.x];
    if (cut.settled)
        return;
    uint32_t *histogram = level.histograms + (size_t)blockIdx.x * BINS;
    const uint32_t count = (uint32_t)span_length(cut.span);
    const uint32_t left = (uint32_t)(heap_middle(cut.span) - cut.span.first);
    uint32_t counts[BINS / WARP], own = 0;
#pragma unroll
    for (unsigned j = 0; j < BINS / WARP; j++) {
        own += counts[j] = histogram[lane() * (BINS / WARP) + j];
        histogram[lane() * (BINS / WARP) + j] = 0;
    }
    uint32_t below = sum_before(own);
    if (lane() == WARP - 1)
        counts[BINS / WARP - 1] = count - below - own;
    __syncwarp(); /* every lane has read the cut */
#pragma unroll
    for (unsigned j = 0; j < BINS / WARP; below += counts[j++]) {
        if (below > left || left >= below + counts[j])
            continue;
        cut.bin = lane() * (BINS / WARP) + j;
        cut.ties = left - below;
        cut.settled = level.last_round || counts[j] <= LEAF_SIZE + count / CROWDED_ONE_IN;
        if (!cut.settled)
            move_bracket(&cut);
        level.cuts[blockIdx.x] = cut;
    }
}

static __global__ void __launch_bounds__(BLOCK_THREADS) count_rows_kernel(Level level)
{
    const Cut &cut = level.cuts[blockIdx.x / level.tiles];
    const size_t first = row_start(level, cut) + lane(), end = cut.span.end;
    uint32_t counts = 0;
#pragma unroll
    for (unsigned j = 0; j < ROW; j += WARP) {
        const uint32_t bin = first + j < end ? level.bin[first + j] : (uint32_t)BINS;
        counts += (bin < cut.bin) + ((bin == cut.bin) << 16);
    }
    counts = warp_sum(counts);
    if (lane() == 0)
        level.rows[thread_number() / WARP] = (counts & 0xffff) | (unsigned long long)(counts >> 16) << 32;
}

/* A stable partition in progress. Ties go to the left until they run out. */
struct Partition {
    uint32_t left, right; /* the next free places */
    uint32_t ties;
};

/* The new place of each lane's item. The lanes that have one come first. */
__device__ static uint32_t partition_row(Partition *partition, bool present, bool below, bool tied)
{
    const unsigned tied_lanes = lanes_where(present && tied);
    const bool goes_left = present && (below || (tied && rank_among(tied_lanes) < partition->ties));
    const unsigned left_lanes = lanes_where(goes_left), before = rank_among(left_lanes);
    const uint32_t place = goes_left ? partition->left + before : partition->right + lane() - before;
    partition->ties -= min(partition->ties, (unsigned)__popc(tied_lanes));
    partition->left += __popc(left_lanes);
    partition->right += WARP - __popc(left_lanes);
    return place;
}

static __global__ void __launch_bounds__(BLOCK_THREADS) move_rows_kernel(Level level)
{
    const uint32_t segment = blockIdx.x / level.tiles;
    const Cut cut = level.cuts[segment];
    const size_t first = row_start(level, cut);
    if (first >= cut.span.end)
        return;
    const unsigned long long before =
        level.rows[thread_number() / WARP] - level.rows[(size_t)segment * level.tiles * (TILE / ROW)];
    const uint32_t ties_used = min((uint32_t)(before >> 32), cut.ties),
                   went_left = (uint32_t)before + ties_used;
    Partition partition = {(uint32_t)cut.span.first + went_left,
                           (uint32_t)(heap_middle(cut.span) + (first - cut.span.first) - went_left),
                           cut.ties - ties_used};
    uint32_t bin[ROW / WARP], body[ROW / WARP];
#pragma unroll
    for (unsigned j = 0; j < ROW / WARP; j++) {
        const size_t place = min(first + j * WARP + lane(), cut.span.end - 1);
        bin[j] = level.bin[place];
        body[j] = level.ordering.from[place];
    }
#pragma unroll
    for (unsigned j = 0; j < ROW / WARP; j++) {
        const bool present = first + j * WARP + lane() < cut.span.end;
        const uint32_t place = partition_row(&partition, present, bin[j] < cut.bin, bin[j] == cut.bin);
        if (present)
            level.ordering.to[place] = body[j];
    }
}

static void divide_segments(Replica *replica, Level level)
{
    const size_t segments = level.ordering.segments, tiles = segments * level.tiles;
    launch(sample_kernel, segments, WARP, sizeof(Held), level);
    for (int round = 1; round <= ROUNDS; round++) {
        level.last_round = round == ROUNDS;
        launch(bin_kernel, tiles, BLOCK_THREADS, BINS * sizeof(uint32_t), level);
        launch(choose_bin_kernel, segments, WARP, 0, level);
    }
    launch(count_rows_kernel, tiles, BLOCK_THREADS, 0, level);
    exclusive_sums(&replica->scan, level.rows, tiles * (TILE / ROW));
    launch(move_rows_kernel, tiles, BLOCK_THREADS, 0, level);
}

/* The results' memory holds the index twice and the bins, and the spare column holds the histograms. */
static void order_group(Replica *replica, const Method *method, Span run, uint32_t *order)
{
    const Columns &bodies = replica->columns;
    const size_t capacity = heap_capacity(run);
    uint32_t *from = order, *to = order + bodies.count;
    Level level = {{{bodies.position[0], bodies.position[1], bodies.position[2]},
                    method->length_scale,
                    run,
                    1,
                    from,
                    to},
                   0,
                   reserve<Cut>(&replica->cuts, capacity / TILE),
                   (uint32_t *)replica->spare.data,
                   (uint16_t *)(order + 2 * bodies.count),
                   reserve<unsigned long long>(&replica->rows, capacity / ROW),
                   false};
    for (size_t size = capacity; size > FINISH_SIZE; size /= 2) {
        level.tiles = (uint32_t)(size / TILE);
        divide_segments(replica, level);
        level.ordering.segments *= 2;
        level.ordering.from = to;
        level.ordering.to = from;
        from = to;
        to = level.ordering.to;
    }
    level.ordering.to = order;
    finish_segments(level.ordering);
}

void replica_build(Replica *replica, const Method *method)
{
    if (replica->columns.count == 0)
        return;
    uint32_t *order = (uint32_t *)replica->columns.field;
    count_up(order, replica->columns.count);
    for (size_t g = 0; g < replica->heap->group_count; g++)
        order_group(replica, method, replica->heap->groups[g].span, order);
    replica_permute(replica, order);
}
