/* The solver on a CUDA device. A build without nvcc links absent/gpu.c instead, which finds no device.
 *
 * A Replica is the device's copy of a rank's bodies: the columns that forces and leapfrog steps need, and
 * each body's place on the host. The device reorders its copy freely, and the host's bodies follow when they
 * are fetched. Results are kept as floats in the solver's units. They leave out any background, which is
 * added in double precision wherever they are used. */
#pragma once

#include "analysis/survey.h"
#include "core/body_terms.h"
#include "core/error.h"
#include "core/settings.h"
#include "integrators/body_step.h"
#include "integrators/mesh_sums.h"
#include "tree/force_scale.h"
#include "tree/kdheap.h"

typedef struct Replica Replica;

/* All that the choice of a sample needs to know of a body. */
enum { HEAVY_MARK = 0x80 };
static inline uint8_t body_mark(uint8_t type, double mass, double heavy_mass)
{
    return (uint8_t)(mass > heavy_mass ? type | HEAVY_MARK : type);
}

/* Sizes that change the speed of the walk, and its results within their tolerance. */
typedef struct {
    unsigned batches;       /* a warp takes a batch of sinks at a time; about this many are wanted */
    unsigned largest_batch; /* a power of two */
    unsigned sink_leaf;     /* 16 or 32: so few sinks take their remaining sources one by one */
    unsigned levels;        /* between one local expansion and the next */
    unsigned kept_room;   /* for a warp's undecided sources; a sink that fills it leaves them to its parts */
    unsigned piece_bytes; /* a longer copy to or from the host goes in pieces */
    float submerged; /* a sink of a smaller radius, in softening lengths, takes every pair by the spline */
    unsigned spare_jobs;  /* busy warps give work away while fewer jobs than this are waiting */
    unsigned stub_bodies; /* a power of two from 32: the host asks for subtrees of this size */
} GpuTuning;

/* What a warp does in a walk. Each step occupies all of its 32 threads. */
typedef enum {
    STEP_SINK,         /* measure a sink and shift its parent's expansion */
    STEP_FAR_TEST,     /* test 32 sources for M2L */
    STEP_M2L,          /* for 32 nodes */
    STEP_P2L,          /* for 32 bodies */
    STEP_GATHER,       /* sum the threads' expansions */
    STEP_NEAR_TEST,    /* test 32 sources for M2P */
    STEP_NEAREST,      /* their distances from one body */
    STEP_M2P,          /* for 32 pairs of node and body */
    STEP_QUADRUPOLE,   /* the same, for nodes whose higher moments do not matter */
    STEP_LOAD,         /* 32 bodies into shared memory */
    STEP_PLAIN_PAIR,   /* 32 pairs of bodies */
    STEP_SPECIAL_PAIR, /* up to 32 pairs that the spline reaches, or that coincide */
    STEP_SPLINE_PAIR,  /* 32 pairs of a submerged sink */
    STEP_KINDS
} WalkStep;

/* Of the walks since the last report. */
typedef struct {
    unsigned long long interactions, overflows; /* the latter counts forces that are not finite */
    unsigned long long handovers;               /* of pending sinks, from one block to another */
    unsigned long long steps[STEP_KINDS];
} WalkReport;

typedef struct {
    char name[256];
    GpuTuning tuning;
    WalkReport latest;
    size_t capacity, bytes, peak_bytes; /* of its memory: all there is, and what this process holds */
    size_t published_subtrees;          /* so far */

    /* The heap describes the bodies' groups; its own nodes are not used. */
    Replica *(*create)(Bodies *bodies, KdHeap *heap, const GravitySettings *settings);
    void (*destroy)(Replica *replica);

    /* The bodies must be in the heap's groups. With `moving`, what leapfrog steps need comes too. */
    void (*upload)(Replica *replica, bool moving);
    void (*upload_results)(Replica *replica, const Method *method);

    /* Brings the host's bodies up to date, with their results, and lists the sinks in the heap's index. */
    void (*fetch)(Replica *replica);

    /* The greatest of -x, -y, -z, x, y and z. Infinite if any position is not finite. */
    void (*bounds)(Replica *replica, double highest[6]);

    /* Into a periodic box. */
    void (*wrap)(Replica *replica, double side);

    /* As in tree/kdheap.h. Selecting returns the number of sinks. */
    void (*build)(Replica *replica, const Method *method);
    void (*refit)(Replica *replica, const Method *method);
    size_t (*select)(Replica *replica, int level);

    /* Starts a walk of the replica's own trees or, adding to that, of other ranks' trees in host memory. */
    void (*start_walk)(Replica *replica, const Method *method, const Forest *remote);
    bool (*is_busy)(void);
    void (*wait)(void);

    /* Copies of the sinks and the trees in pinned memory, made while a walk goes on. They last until the
     * next. The trees end in stubs, which are pruned nodes of this rank, and the second entry fits
     * Depot.fetch. */
    void (*publish)(Replica *replica, const Method *method, int rank, Forest *forest, Sinks *sinks);
    void (*publish_below)(void *replica, const uint32_t *stubs, size_t count);

    /* For a mesh on the host, without a fetch: positions and masses go to the host's columns, in the device's
     * order, and the long range comes back. */
    void (*lend_masses)(Replica *replica);
    void (*upload_mesh)(Replica *replica, float *const *long_range);

    /* Adds the columns of the long range, which are in these units, to the sinks' results. */
    void (*add_mesh)(Replica *replica, double acceleration_unit, double potential_unit);

    /* Sets the sinks' force scales, after the last walk. */
    WalkReport (*remember)(Replica *replica, const ScaleRule *rule);

    /* For a sample, without a fetch: each body's mark, and the places, masses, types and accelerations of a
     * few. */
    void (*mark)(Replica *replica, double heavy_mass, uint8_t *marks);
    void (*peek)(Replica *replica, const uint32_t *index, Bodies *few);

    /* As in Kernels. */
    void (*exact_sum)(Replica *replica, Span run, double softening, Kernel kernel, const Target *targets,
                      ExactSum *sums, size_t count);

    /* The parts of a leapfrog step, as in integrators/motion.h. */
    size_t (*list_heavies)(Replica *replica, const StepRule *rule, HeavyBody heavies[MOST_HEAVIES]);
    double (*choose_levels)(Replica *replica, const StepRule *rule, uint64_t population[LEVELS]);
    void (*deepen)(Replica *replica, double least_mass, int level);
    void (*kick)(Replica *replica, const double duration[LEVELS]);
    void (*drift)(Replica *replica, double step);

    /* The parts of the mesh's step, for all bodies, as in integrators/mesh_step.h. */
    MeshSums (*sum_for_mesh)(Replica *replica);
    void (*kick_by_mesh)(Replica *replica, double unit, const double duration[LEVELS]);

    /* Of all its bodies, which must be moving and have their results. */
    TermSums (*sum_terms)(Replica *replica);

    /* As in analysis/survey.h, of moving bodies. The sets stay on the device. */
    Findings (*survey)(Replica *replica, const Survey *survey);
    void (*read_set)(Replica *replica, BodySet set, uint32_t *words);
} Gpu;

/* This process's device: the one of its place among the ranks of its node, which share if there are too few.
 * Returns NULL if there is none, with an error if one is `required` or if its driver is broken. */
Gpu *gpu_open(size_t place_on_node, bool required, Error *error);

/* Nothing can be saved once a call to an open device has failed, or its memory has run out.
 * The handler is told the cause and the remedy, and must not return. */
void gpu_on_failure(void (*handler)(const char *message));
