/* What fills this instruction set's Kernels; tree/kernels.h describes each. */
#pragma once

#include "tree/kernels.h"
#include "tree/vector/simd.h"

void FOR_ISA(kd_order)(const Bodies *bodies, double length_scale, uint32_t *index, Span run);
void FOR_ISA(fit_nodes)(const Forest *forest, const Method *method, uint32_t root, Span run,
                        double softening);
void FOR_ISA(fit_parent)(const Forest *forest, const Method *method, uint32_t node);
void FOR_ISA(walk)(const Walk *walk);
bool FOR_ISA(satisfies)(const Node *node, const Demand *demand, const Method *method, bool *doubted);
void FOR_ISA(exact_sum)(const Bodies *bodies, Span run, double softening, Kernel kernel,
                        const Target *targets, ExactSum *sums, size_t count);
void FOR_ISA(exact_mutual)(const Bodies *bodies, const struct KdHeap *heap, Kernel kernel);
void FOR_ISA(ewald_sum)(const EwaldSplit *split, const Bodies *bodies, Span run, double softening,
                        Kernel kernel, const Target *targets, ExactSum *sums, size_t count);
void FOR_ISA(ewald_expand)(const Bodies *bodies, Span run, double period, HarmonicSums amplitudes);
void FOR_ISA(spread)(const struct Patch *patch, Span points, const double *mass, Span planes, double *cells);
void FOR_ISA(interpolate)(const struct Patch *patch, Span points, const float *const *planes, float *values);
void FOR_ISA(survey)(const struct Survey *survey, const Bodies *bodies, uint32_t *sets, Span words,
                     struct Findings *found);
double FOR_ISA(choose_levels)(const struct StepRule *rule, const Bodies *bodies, const uint32_t *index,
                              Span span, uint32_t *trend, uint64_t *population);
