/* The device's copy of the bodies, and the entries of Gpu that work on it; gpu.h describes those. */
#pragma once

#include "gpu/runtime.cuh"

/* Device pointers, as kernels take them. A column that the host's bodies lack is NULL. */
struct Columns {
    double *position[3], *velocity[3], *mass;
    Trend *trend;
    float *cost, *long_range[FIELD_SIZE];
    Coarse *force_scale;
    uint8_t *type, *level;
    uint16_t *galaxy;
    uint32_t *origin; /* each body's place on the host */
    float4 *field;    /* acceleration and potential; also the scratch space of the build */
    size_t count;
};

/* A column that moves with the bodies. */
struct Carried {
    Block block;
    Column device; /* named as on the host; its handle is a member of Columns */
    bool moving;   /* only leapfrog steps need it */
    bool present;
};

enum { CARRIED_COUNT = 18 };

/* What a walk's kernels count. */
struct Tally {
    unsigned jobs_done; /* less the offers */
    unsigned batches, tickets, offers, offer_space;
};

struct WalkBlocks {
    Block scratch, offers, offer_places, roots, shifts;
};

struct ForestBlocks {
    Block nodes, moments, roots, bodies;
};

/* Its terms are on the device. */
struct Background {
    BackgroundSettings settings;
    double constant;
};

/* Below this place in a heap of so many, counting the unused first. */
struct Subtree {
    uint32_t before_root, place, places;
};

/* In pinned memory, and only partly filled: see publish.cu. */
struct Mirror {
    Forest forest;
    size_t stride;              /* of its moments */
    double *position[3], *mass; /* the forest's */
    Coarse *force_scale;
    uint32_t *sinks;
    Subtree *subtrees; /* to be copied */
};

struct Replica {
    Bodies *host;
    KdHeap *heap;
    Columns columns;
    Carried carried[CARRIED_COUNT];
    bool reordered; /* since the host last followed */
    bool has_results;
    double acceleration_unit, potential_unit; /* of the field */
    Background background;

    uint32_t *sinks; /* ascending; they live in `spare` */
    size_t sink_count;

    Block field, spare; /* 16 and 8 bytes a body */
    ForestBlocks own, remote;
    WalkBlocks walk;
    Block rows, cuts, scan, batches, tally, report, question, answer, sets, terms;
    Block pinned;
    Mirror mirror;
    Bodies published; /* has only the mirror's positions */
    cudaStream_t copy_stream;
};

__host__ __device__ inline void field_acceleration(float4 field, double unit, double acceleration[3])
{
    acceleration[0] = field.x * unit;
    acceleration[1] = field.y * unit;
    acceleration[2] = field.z * unit;
}

__device__ inline BackgroundField background_at(const Background &background, const Columns &bodies, size_t i)
{
    if (!background.settings.count)
        return BackgroundField{};
    const double position[3] = {bodies.position[0][i], bodies.position[1][i], bodies.position[2][i]};
    return sum_background(background.settings, background.constant, position);
}

void replica_set_units(Replica *replica, const Method *method);

/* Body order[i] becomes body i. The sinks are lost. */
void replica_permute(Replica *replica, const uint32_t *order);

/* Sets values[i] = i. */
void count_up(uint32_t *values, size_t count);

/* This rank's trees, with device pointers. */
Forest replica_forest(const Replica *replica);

/* Divides the sinks into runs for the walk, whose number is left in the tally. */
SinkRun *replica_batch_sinks(Replica *replica, Tally *tally);

Replica *replica_create(Bodies *bodies, KdHeap *heap, const GravitySettings *settings);
void replica_destroy(Replica *replica);
void replica_upload(Replica *replica, bool moving);
void replica_upload_results(Replica *replica, const Method *method);
void replica_fetch(Replica *replica);
void replica_bounds(Replica *replica, double highest[6]);
void replica_wrap(Replica *replica, double side);
void replica_build(Replica *replica, const Method *method);
void replica_refit(Replica *replica, const Method *method);
size_t replica_select(Replica *replica, int level);
void replica_start_walk(Replica *replica, const Method *method, const Forest *remote);
void replica_publish(Replica *replica, const Method *method, int rank, Forest *forest, Sinks *sinks);
void replica_publish_below(void *context, const uint32_t *stubs, size_t count);
void replica_lend_masses(Replica *replica);
void replica_upload_mesh(Replica *replica, float *const *long_range);
void replica_add_mesh(Replica *replica, double acceleration_unit, double potential_unit);
WalkReport replica_remember(Replica *replica, const ScaleRule *rule);
void replica_mark(Replica *replica, double heavy_mass, uint8_t *marks);
void replica_peek(Replica *replica, const uint32_t *index, Bodies *few);
void replica_exact_sum(Replica *replica, Span run, double softening, Kernel kernel, const Target *targets,
                       ExactSum *sums, size_t count);
size_t replica_list_heavies(Replica *replica, const StepRule *rule, HeavyBody heavies[MOST_HEAVIES]);
double replica_choose_levels(Replica *replica, const StepRule *rule, uint64_t population[LEVELS]);
void replica_deepen(Replica *replica, double least_mass, int level);
void replica_kick(Replica *replica, const double duration[LEVELS]);
void replica_drift(Replica *replica, double step);
MeshSums replica_sum_for_mesh(Replica *replica);
void replica_kick_by_mesh(Replica *replica, double unit, const double duration[LEVELS]);
TermSums replica_sum_terms(Replica *replica);
Findings replica_survey(Replica *replica, const Survey *survey);
void replica_read_set(Replica *replica, BodySet set, uint32_t *words);
