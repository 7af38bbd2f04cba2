/* Threads as fibres. This file is compiled without the address sanitizer, which would clear a whole stack's
 * shadow at every switch. */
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

enum { LANES = 32, MOST_THREADS = 256, STACK_BYTES = 256 << 10, GUARD_BYTES = 64 << 10 };
enum { SHARED_BYTES = 48 << 10 };

dim3 threadIdx, blockIdx, blockDim, gridDim;
float4 shared_memory[SHARED_BYTES / sizeof(float4)];

/* Why a thread stopped: at a line of its warp's, at the negative of one of its block's, or at its end. */
enum { ENDED = 0 };

struct Fibre {
    void *context[5];
    bool made;
    int stop;
};

/* Lanes that run early must not overwrite what the late ones have yet to read, so meetings alternate. */
struct Warp {
    uint64_t values[2][LANES];
    unsigned votes[2], meeting;
};

static Fibre fibres[MOST_THREADS], scheduler;
static Warp warps[MOST_THREADS / LANES];
static const EmulatedLaunch *current;

/* The threads of the warp that have yet to reach its next meeting. */
static const unsigned *next_lane, *last_lane;
static unsigned first_thread;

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
static __attribute__((noipa)) void switch_fibre(Fibre *from, Fibre *to)
{
    if (!__builtin_setjmp(from->context))
        jump_to(to);
}

static void pass_on(Fibre *from)
{
    if (next_lane == last_lane) {
        switch_fibre(from, &scheduler);
        return;
    }
    threadIdx.x = first_thread + *next_lane++;
    switch_fibre(from, &fibres[threadIdx.x]);
}

static void stop_at(int stop)
{
    Fibre *self = &fibres[threadIdx.x];
    self->stop = stop;
    pass_on(self);
}

static void live(void)
{
    switch_fibre(&fibres[threadIdx.x], &scheduler);
    for (;;) {
        current->thread(current);
        stop_at(ENDED);
    }
}

static __attribute__((noipa)) void make_fibre(unsigned thread)
{
    static ucontext_t start;
    char *memory = (char *)mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED || mprotect(memory, GUARD_BYTES, PROT_NONE) || getcontext(&start))
        complain("no memory for a stack", __LINE__);
    start.uc_stack.ss_sp = memory + GUARD_BYTES;
    start.uc_stack.ss_size = STACK_BYTES - thread % LANES * 1088; /* the stacks use different cache sets */
    makecontext(&start, live, 0);
    threadIdx.x = thread;
    fibres[thread].made = true;
    if (!__builtin_setjmp(scheduler.context))
        setcontext(&start);
}

const uint64_t *meet_warp(unsigned lanes, uint64_t value, int line)
{
    if (lanes != ~0U || blockDim.x % LANES)
        complain("only whole warps can meet", line);
    Warp *warp = &warps[threadIdx.x / LANES];
    uint64_t *values = warp->values[warp->meeting % 2];
    values[threadIdx.x % LANES] = value;
    stop_at(line);
    return values;
}

unsigned __ballot_sync(unsigned lanes, bool vote, int line)
{
    Warp *warp = &warps[threadIdx.x / LANES];
    unsigned *votes = &warp->votes[warp->meeting % 2];
    *votes = (*votes & ~(1U << threadIdx.x % LANES)) | (unsigned)vote << threadIdx.x % LANES;
    meet_warp(lanes, 0, line);
    return *votes;
}

void __syncthreads(int line) { stop_at(-line); }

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

/* Until it ends or waits for its block. Returns which. */
static int run_warp(unsigned warp, std::vector<unsigned> &lanes, Order order)
{
    for (first_thread = warp * LANES;; warps[warp].meeting++) {
        if (order == RANDOM) /* a new lane leads at each meeting */
            std::swap(lanes[0], lanes[generator() % lanes.size()]);
        next_lane = lanes.data();
        last_lane = next_lane + lanes.size();
        pass_on(&scheduler);
        const int stop = fibres[first_thread].stop;
        for (const unsigned lane : lanes)
            if (fibres[first_thread + lane].stop != stop)
                complain("the lanes of a warp went different ways",
                         stop ? stop : fibres[first_thread + lane].stop);
        if (stop <= ENDED)
            return stop;
    }
}

static void run_block(const std::vector<unsigned> &warp_order, std::vector<unsigned> &lanes, Order order)
{
    memset(shared_memory, POISON, current->shared_bytes);
    for (int stop = -1; stop != ENDED;) {
        stop = run_warp(warp_order[0], lanes, order);
        for (size_t w = 1; w < warp_order.size(); w++)
            if (run_warp(warp_order[w], lanes, order) != stop)
                complain("the warps of a block went different ways", stop);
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
    if (launch->threads > MOST_THREADS || launch->shared_bytes > SHARED_BYTES)
        complain("the block is too large", __LINE__);
    for (unsigned thread = 0; thread < launch->threads; thread++)
        if (!fibres[thread].made)
            make_fibre(thread);
    current = launch;
    gridDim.x = launch->blocks;
    blockDim.x = launch->threads;
    const Order order = order_of_launch();
    const std::vector<unsigned> warp_order = in_order((launch->threads + LANES - 1) / LANES, order);
    std::vector<unsigned> lanes = in_order(std::min<unsigned>(launch->threads, LANES), order);
    char *beyond = (char *)shared_memory + launch->shared_bytes;
    __asan_poison_memory_region(beyond, SHARED_BYTES - launch->shared_bytes);
    const uint64_t mode = swap_flushing(~UINT64_C(0));
    for (const unsigned block : in_order(launch->blocks, order)) {
        blockIdx.x = block;
        run_block(warp_order, lanes, order);
    }
    swap_flushing(mode);
    __asan_unpoison_memory_region(shared_memory, SHARED_BYTES);
}
