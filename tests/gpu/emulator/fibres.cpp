/* Threads as fibres. Several blocks are resident at once, and their warps take turns. This file is compiled
 * without the address sanitizer, which would clear a whole stack's shadow at every switch. */
#include "emulator.h"

#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

enum { LANES = 32, FIBRES = 512, MOST_RESIDENT = 4, STACK_BYTES = 256 << 10, GUARD_BYTES = 64 << 10 };
enum { SHARED_BYTES = 48 << 10 };

/* A warp's turn lasts for about so many meetings, unless one of its threads gives way. */
enum { SHORTEST_TURN = 8, USUAL_TURN = 256 };

/* So many turns in a row that end in a nap are a deadlock. */
enum { MOST_NAPS = 1000 };

dim3 threadIdx, blockIdx, blockDim, gridDim;
float4 (*resident_shared_memory)[];

/* Why a thread stopped: at a line of its warp's, at the negative of one of its block's, or at its end. */
enum { ENDED = 0, READY = 1 };

struct Fibre {
    void *context[5];
    bool made;
    int stop;
};

struct Block;

struct Warp {
    Block *block;
    Fibre *fibres;
    std::vector<unsigned> lanes; /* in the order in which they run */
    size_t arrived;              /* at the next meeting */
    unsigned first_thread;
    int stop; /* that all lanes share; the warp can run if this is positive */

    /* Lanes that run early must not overwrite what the late ones have yet to read, so meetings alternate. */
    uint64_t values[2][LANES];
    unsigned votes[2], meeting;
    bool napping;
};

struct Block {
    unsigned index;
    Warp *warps, *end;
    float4 shared[SHARED_BYTES / sizeof(float4)];
};

static Fibre fibres[FIBRES], scheduler, *running;
static Warp warps[FIBRES / LANES], *warp;
static Block blocks[MOST_RESIDENT];
static const EmulatedLaunch *current;

[[noreturn]] static void complain(const char *what, int line)
{
    fprintf(stderr, "emulated GPU: %s, in block %u at line %d\n", what, blockIdx.x, abs(line));
    abort();
}

[[noreturn]] static __attribute__((noinline)) void jump_to(Fibre *fibre)
{
    __builtin_longjmp(fibre->context, 1);
}

/* Its callers must not learn which registers it seems to leave alone. */
static __attribute__((noipa)) void switch_to(Fibre *next)
{
    Fibre *from = running;
    running = next;
    if (!__builtin_setjmp(from->context))
        jump_to(running);
}

static void run_next_lane(void)
{
    const unsigned lane = warp->lanes[warp->arrived];
    threadIdx.x = warp->first_thread + lane;
    switch_to(&warp->fibres[lane]);
}

static void stop_at(int stop)
{
    running->stop = stop;
    if (++warp->arrived < warp->lanes.size())
        run_next_lane();
    else
        switch_to(&scheduler);
}

void give_way(void) { switch_to(&scheduler); }

static void live(void)
{
    give_way();
    for (;;) {
        current->thread(current);
        stop_at(ENDED);
    }
}

static __attribute__((noipa)) void make_fibre(Fibre *fibre)
{
    static ucontext_t start;
    char *memory = (char *)mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED || mprotect(memory, GUARD_BYTES, PROT_NONE) || getcontext(&start))
        complain("no memory for a stack", __LINE__);
    start.uc_stack.ss_sp = memory + GUARD_BYTES;
    start.uc_stack.ss_size = STACK_BYTES - (fibre - fibres) % LANES * 1088; /* for different cache sets */
    makecontext(&start, live, 0);
    fibre->made = true;
    running = fibre;
    if (!__builtin_setjmp(scheduler.context))
        setcontext(&start);
}

const uint64_t *meet_warp(unsigned lanes, uint64_t value, int line)
{
    if (lanes != ~0U || blockDim.x % LANES)
        complain("only whole warps can meet", line);
    uint64_t *values = warp->values[warp->meeting % 2];
    values[threadIdx.x % LANES] = value;
    stop_at(line);
    return values;
}

unsigned __ballot_sync(unsigned lanes, bool vote, int line)
{
    unsigned *votes = &warp->votes[warp->meeting % 2];
    *votes = (*votes & ~(1U << threadIdx.x % LANES)) | (unsigned)vote << threadIdx.x % LANES;
    meet_warp(lanes, 0, line);
    return *votes;
}

void __syncthreads(int line) { stop_at(-line); }

void __nanosleep(unsigned, int line)
{
    warp->napping = true;
    meet_warp(~0U, 0, line);
}

enum Order { FORWARD, REVERSE, RANDOM, ORDER_COUNT };

static Order order_of_launch(void)
{
    static unsigned launches;
    const char *const names[ORDER_COUNT] = {"forward", "reverse", "random"};
    for (int order = 0; order < ORDER_COUNT; order++)
        if (strcmp(emulator_setting("EMULATED_LANES"), names[order]) == 0)
            return (Order)order;
    return (Order)(launches++ % ORDER_COUNT);
}

static std::minstd_rand generator; /* unseeded, so that failures repeat */

static std::vector<unsigned> in_order(unsigned count, Order order)
{
    std::vector<unsigned> items(count);
    std::iota(items.begin(), items.end(), 0);
    if (order == REVERSE)
        std::reverse(items.begin(), items.end());
    if (order == RANDOM)
        std::shuffle(items.begin(), items.end(), generator);
    return items;
}

/* Until the warp ends, waits for its block, gives way, naps or has had its time. */
static void take_turn(Warp *next, Order order)
{
    warp = next;
    warp->napping = false;
    blockIdx.x = warp->block->index;
    resident_shared_memory = (float4(*)[])warp->block->shared;
    std::vector<unsigned> &lanes = warp->lanes;
    unsigned left = SHORTEST_TURN + (order == RANDOM ? generator() % USUAL_TURN : (unsigned)USUAL_TURN);
    for (; left && warp->stop > ENDED && !warp->napping; left--) {
        run_next_lane();
        if (warp->arrived < lanes.size())
            return;
        warp->stop = warp->fibres[0].stop;
        for (const unsigned lane : lanes)
            if (warp->fibres[lane].stop != warp->stop)
                complain("the lanes of a warp went different ways",
                         warp->stop ? warp->stop : warp->fibres[lane].stop);
        warp->arrived = 0;
        warp->meeting++;
        if (order == RANDOM) /* a new lane leads at each meeting */
            std::swap(lanes[0], lanes[generator() % lanes.size()]);
    }
}

static void release_warps(const Block *block)
{
    for (Warp *own = block->warps; own < block->end; own++)
        own->stop = READY;
}

static void start_block(Block *block, unsigned index)
{
    block->index = index;
    memset(block->shared, POISON, current->shared_bytes);
    release_warps(block);
}

/* Lifts the block's barrier once all of its warps are there. */
static bool has_ended(const Block *block)
{
    const int stop = block->warps->stop;
    if (std::any_of(block->warps, block->end, [](const Warp &own) { return own.stop > ENDED; }))
        return false;
    if (std::any_of(block->warps, block->end, [&](const Warp &own) { return own.stop != stop; }))
        complain("the warps of a block went different ways", stop);
    if (stop != ENDED)
        release_warps(block);
    return stop == ENDED;
}

/* Gives the block the warps from this one on, and returns the next. */
static Warp *furnish(Block *block, Warp *first, Order order)
{
    block->warps = block->end = first;
    for (unsigned thread = 0; thread < current->threads; thread += LANES) {
        Warp *own = block->end++;
        own->block = block;
        own->fibres = fibres + (own - warps) * LANES;
        own->first_thread = thread;
        own->lanes = in_order(std::min<unsigned>(current->threads - thread, LANES), order);
        for (const unsigned lane : own->lanes)
            if (!own->fibres[lane].made)
                make_fibre(&own->fibres[lane]);
    }
    __asan_unpoison_memory_region(block->shared, current->shared_bytes);
    __asan_poison_memory_region((char *)block->shared + current->shared_bytes,
                                SHARED_BYTES - current->shared_bytes);
    return block->end;
}

static void run_in(Order order)
{
    const std::vector<unsigned> queue = in_order(current->blocks, order);
    const size_t resident = std::min({queue.size(), FIBRES / std::max<size_t>(current->threads, LANES),
                                      number_setting("EMULATED_RESIDENT", MOST_RESIDENT), std::size(blocks)});
    size_t started = 0;
    Warp *end = warps;
    for (; started < resident; started++) {
        end = furnish(&blocks[started], end, order);
        start_block(&blocks[started], queue[started]);
    }
    const std::vector<unsigned> turns = in_order((unsigned)(end - warps), order);
    for (size_t turn = 0, ended = 0, naps = 0; ended < queue.size(); turn++) {
        Warp *next = &warps[turns[(order == RANDOM ? generator() : turn) % turns.size()]];
        if (next->stop <= ENDED)
            continue;
        take_turn(next, order);
        naps = next->napping ? naps + 1 : 0;
        if (naps == MOST_NAPS)
            complain("a deadlock: all resident warps are waiting", next->stop);
        if (!has_ended(next->block))
            continue;
        ended++;
        if (started < queue.size())
            start_block(next->block, queue[started++]);
    }
}

/* Sets the floating-point control register's bits that flush denormals to zero. Returns the old ones. */
static uint64_t swap_flushing(uint64_t mode)
{
#if defined(__x86_64__)
    const uint64_t bits = 0x8040, old = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr((unsigned)((old & ~bits) | (mode & bits)));
#else
    const uint64_t bits = 1 << 24, old = __builtin_aarch64_get_fpcr();
    __builtin_aarch64_set_fpcr((unsigned)((old & ~bits) | (mode & bits)));
#endif
    return old;
}

void run_blocks(const EmulatedLaunch *launch)
{
    if (launch->threads > FIBRES || launch->shared_bytes > SHARED_BYTES)
        complain("the block is too large", __LINE__);
    current = launch;
    gridDim.x = launch->blocks;
    blockDim.x = launch->threads;
    const uint64_t mode = swap_flushing(~UINT64_C(0));
    run_in(order_of_launch());
    swap_flushing(mode);
}
