/* The vectorised parts of the solver, for one instruction set. Their source is in vector/. */
#pragma once

#include "tree/demand.h"
#include "tree/exact.h"
#include "tree/forest.h"
#include "tree/harmonics.h"
#include "tree/method.h"
#include "tree/sinks.h"

typedef struct {
    const Forest *sources;
    const Sinks *sinks;
    const Method *method;
    bool remote;  /* the sources do not include the sinks, and results add to those already there */
    Span percent; /* unless it is empty, only this share of the sinks; no result depends on that */

    /* Called now and then on the main thread, to keep messages moving. May be NULL. */
    void (*poll)(void *context);
    void *context;
} Walk;

struct KdHeap;
struct Patch;
struct Survey;
struct Findings;
struct StepRule;

typedef struct {
    const char *name;

    /* Puts a run of body indices in kd order. Overwrites the bodies' results. */
    void (*kd_order)(const Bodies *bodies, double length_scale, uint32_t *index, Span run);

    /* Fills the heap that starts at `root` from a run of bodies in kd order. */
    void (*fit_nodes)(const Forest *forest, const Method *method, uint32_t root, Span run, double softening);

    /* Fills one node from its descendants, which may be pruned. Its child and softening are set. */
    void (*fit_parent)(const Forest *forest, const Method *method, uint32_t node);

    void (*walk)(const Walk *walk);

    /* Whether every sink that the demand describes can take this node whole. Unless `doubted` is NULL,
     * marks there each whole box that refuses it, and is close to it or has no parts. */
    bool (*satisfies)(const Node *node, const Demand *demand, const Method *method, bool *doubted);

    /* Adds the pull of a run of bodies, all of one softening length, to each target. */
    void (*exact_sum)(const Bodies *bodies, Span run, double softening, Kernel kernel, const Target *targets,
                      ExactSum *sums, size_t count);

    /* The same for the real-space half of an Ewald sum. */
    void (*ewald_sum)(const EwaldSplit *split, const Bodies *bodies, Span run, double softening,
                      Kernel kernel, const Target *targets, ExactSum *sums, size_t count);

    /* Makes the bodies' results their pull on each other, with G = 1 and a positive potential. */
    void (*exact_mutual)(const Bodies *bodies, const struct KdHeap *heap, Kernel kernel);

    /* Adds a run of bodies to the amplitudes of the density. */
    void (*ewald_expand)(const Bodies *bodies, Span run, double period, HarmonicSums amplitudes);

    /* From src/pm/vector: a run of a patch's points adds its mass to the cells of some planes, or reads its
     * values. */
    void (*spread)(const struct Patch *patch, Span points, const double *mass, Span planes, double *cells);
    void (*interpolate)(const struct Patch *patch, Span points, const float *const *planes, float *values);

    /* From src/analysis/vector: adds what a survey finds in some words of the sets. */
    void (*survey)(const struct Survey *survey, const Bodies *bodies, uint32_t *sets, Span words,
                   struct Findings *found);

    /* From src/integrators/vector: as motion_choose_levels, for a span of the index. */
    double (*choose_levels)(const struct StepRule *rule, const Bodies *bodies, const uint32_t *index,
                            Span span, uint32_t *trend, uint64_t *population);
} Kernels;

/* The widest that this processor runs if `wanted` is VECTORS_AUTO; NULL if it lacks the one wanted. */
const Kernels *kernels_choose(Vectors wanted);
