#include "tree/kdheap.h"

#include <stdlib.h>

#include "core/memory.h"

enum { GROUP_LIMIT = 2 * TYPE_COUNT };

/* A group is known by the first type that has its softening. */
static inline int group_of(const Bodies *bodies, const int first_alike[TYPE_COUNT], size_t i)
{
    return first_alike[bodies->type[i]] + (bodies->mass[i] > 0 ? 0 : TYPE_COUNT);
}

/* A counting sort into heap->index. */
static void sort_into_groups(KdHeap *heap, const Bodies *bodies, const double softening[TYPE_COUNT])
{
    int first_alike[TYPE_COUNT];
    for (int type = 0; type < TYPE_COUNT; type++)
        for (int other = type; other >= 0; other--)
            if (softening[other] == softening[type])
                first_alike[type] = other;
    heap->index = memory_reserve(heap->index, &heap->index_capacity, bodies->count, sizeof *heap->index);
    size_t(*next)[GROUP_LIMIT] = memory_zeroed((size_t)omp_get_max_threads(), sizeof *next);
    heap->group_count = 0;
#pragma omp parallel if (bodies->count > THREADS_WORTHWHILE)
    {
        const Span span = threads_span(bodies->count);
        size_t own[GROUP_LIMIT] = {0};
        for (size_t i = span.first; i < span.end; i++)
            own[group_of(bodies, first_alike, i)]++;
        memcpy(next[omp_get_thread_num()], own, sizeof own);
#pragma omp barrier
#pragma omp single
        for (size_t g = 0, end = 0; g < GROUP_LIMIT; g++) {
            const size_t first = end;
            for (int thread = 0; thread < omp_get_num_threads(); thread++) {
                end += next[thread][g];
                next[thread][g] = end - next[thread][g];
            }
            if (end > first)
                heap->groups[heap->group_count++] =
                    (Group){{first, end}, softening[g % TYPE_COUNT], .massive = g < TYPE_COUNT};
        }
        memcpy(own, next[omp_get_thread_num()], sizeof own);
        for (size_t i = span.first; i < span.end; i++)
            heap->index[own[group_of(bodies, first_alike, i)]++] = (uint32_t)i;
    }
    free(next);
}

void kdheap_group(KdHeap *heap, Bodies *bodies, const double softening[TYPE_COUNT])
{
    sort_into_groups(heap, bodies, softening);
    bodies_permute(bodies, heap->index);
}

static size_t heap_nodes(Span span) { return 2 * ((span.end - span.first + LEAF_SIZE - 1) / LEAF_SIZE) - 1; }

static void allocate_nodes(KdHeap *heap, int order)
{
    Forest *forest = &heap->forest;
    forest->roots = heap->roots;
    forest->root_count = 0;
    forest->node_count = 1;
    for (size_t g = 0; g < heap->group_count && heap->groups[g].massive; g++) {
        forest->roots[forest->root_count++] = (uint32_t)forest->node_count;
        forest->node_count += heap_nodes(heap->groups[g].span);
    }
    if (forest->node_count > heap->node_capacity) {
        heap->node_capacity = forest->node_count + (heap->node_capacity ? forest->node_count / 16 : 0);
        forest->nodes = memory_resize(forest->nodes, 0, heap->node_capacity, sizeof(Node));
        forest->moments =
            memory_resize(forest->moments, 0, heap->node_capacity * moment_stride(order), sizeof(float));
    }
    forest->nodes[0] = (Node){0};
}

void kdheap_build(KdHeap *heap, const Kernels *kernels, const Method *method, Bodies *bodies,
                  const double softening[TYPE_COUNT])
{
    sort_into_groups(heap, bodies, softening);
    for (size_t g = 0; g < heap->group_count; g++)
        kernels->kd_order(bodies, method->length_scale, heap->index, heap->groups[g].span);
    bodies_permute(bodies, heap->index);
    allocate_nodes(heap, method->order);
}

void kdheap_adopt(KdHeap *heap, const Bodies *bodies, const double softening[TYPE_COUNT], int order)
{
    sort_into_groups(heap, bodies, softening);
    allocate_nodes(heap, order);
}

void kdheap_refit(KdHeap *heap, const Kernels *kernels, const Method *method, const Bodies *bodies)
{
    Forest *forest = &heap->forest;
    for (int k = 0; k < 3; k++)
        forest->position[k] = bodies->position[k];
    forest->mass = bodies->mass;
    for (size_t g = 0; g < forest->root_count; g++)
        kernels->fit_nodes(forest, method, forest->roots[g], heap->groups[g].span, heap->groups[g].softening);
}

Sinks kdheap_select(KdHeap *heap, Bodies *bodies, int level)
{
    Sinks sinks = {.bodies = bodies, .index = heap->index};
    for (size_t g = 0; g < heap->group_count; g++) {
        const Span span = heap->groups[g].span;
        size_t end = sinks.count;
        for (size_t i = span.first; i < span.end; i++) {
            heap->index[end] = (uint32_t)i;
            end += bodies->level[i] >= level;
        }
        if (end > sinks.count)
            sinks.runs[sinks.run_count++] = (SinkRun){{sinks.count, end}, span, heap->groups[g].softening};
        sinks.count = end;
    }
    return sinks;
}

void kdheap_free(KdHeap *heap)
{
    free(heap->index);
    free(heap->forest.nodes);
    free(heap->forest.moments);
    *heap = (KdHeap){0};
}
