#include "tree/join.h"

#include <stdlib.h>

#include "core/memory.h"
#include "tree/package_layout.h"

static Header header_of(Package package) { return package.data ? *(Header *)package.data : (Header){0}; }

typedef struct {
    Forest forest;
    double *columns;
    size_t stride, body_count, body_capacity;
} Layout;

/* Returns the number that the package's first node gets. */
static size_t append(Layout *layout, Package package)
{
    Forest *forest = &layout->forest;
    const size_t stride = layout->stride, first = forest->node_count;
    const Contents in = contents_of(package, stride);
    for (size_t n = 0; n < in.header->nodes; n++) {
        Node *node = &forest->nodes[first + n];
        *node = in.nodes[n];
        node->first += node->child == NODE_LEAF ? (uint32_t)layout->body_count : 0;
        node->child += node->child > NODE_PRUNED ? (int32_t)first - 1 : 0;
    }
    memcpy(forest->moments + first * stride, in.moments, in.header->nodes * stride * sizeof(float));
    for (size_t k = 0; k < 4; k++)
        memcpy(layout->columns + k * layout->body_capacity + layout->body_count,
               in.columns + k * in.header->bodies, in.header->bodies * sizeof(double));
    forest->node_count += in.header->nodes;
    layout->body_count += in.header->bodies;
    return first;
}

static void append_ranks(Layout *layout, const Dealings *ranks, size_t count)
{
    Forest *forest = &layout->forest;
    size_t *top = memory_allocate(count, sizeof *top);
    for (size_t rank = 0; rank < count; rank++) {
        if (ranks[rank].top.data)
            top[rank] = append(layout, ranks[rank].top);
        for (size_t r = 0; r < header_of(ranks[rank].top).roots; r++)
            forest->roots[forest->root_count++] = (uint32_t)(top[rank] + r);
    }
    for (const Dealings *rank = ranks; rank < ranks + count; rank++) {
        if (!rank->answer.data)
            continue;
        const size_t answer = append(layout, rank->answer);
        const Question *question = rank->question.data;
        for (size_t w = 0; w < question->wanted_count; w++)
            forest->nodes[top[rank->holder] + question->wanted[w].place] = forest->nodes[answer + w];
    }
    free(top);
}

/* With room for two more nodes a root. Rank r's roots start at first_root[r]. */
static Forest lay_side_by_side(const Dealings *ranks, size_t count, const Method *method, size_t *first_root)
{
    const size_t stride = moment_stride(method->order);
    Header total = {.nodes = 1};
    for (size_t r = 0; r < count; r++) {
        const Header top = header_of(ranks[r].top), answer = header_of(ranks[r].answer);
        first_root[r] = total.roots;
        total = (Header){total.nodes + top.nodes + answer.nodes, total.roots + top.roots,
                         total.bodies + top.bodies + answer.bodies};
    }
    first_root[count] = total.roots;
    total.nodes += 2 * total.roots;
    double *columns = memory_allocate(4 * total.bodies, sizeof *columns);
    Layout layout = {.forest = {.nodes = memory_allocate(total.nodes, sizeof(Node)),
                                .moments = memory_allocate(total.nodes * stride, sizeof(float)),
                                .roots = memory_allocate(total.roots, sizeof(uint32_t)),
                                .node_count = 1,
                                .position = {columns, columns + total.bodies, columns + 2 * total.bodies},
                                .mass = columns + 3 * total.bodies},
                     .columns = columns,
                     .stride = stride,
                     .body_capacity = total.bodies};
    layout.forest.nodes[0] = (Node){0};
    append_ranks(&layout, ranks, count);
    return layout.forest;
}

typedef struct {
    Forest *forest;
    const Kernels *kernels;
    const Method *method;
    const size_t *first_root;
    float softening;
} Grafting;

/* The first node moves away with the second, since siblings are adjacent, and their parent takes
 * its place. */
static void make_siblings(const Grafting *grafting, const uint32_t pair[2])
{
    Forest *forest = grafting->forest;
    const size_t stride = moment_stride(grafting->method->order);
    for (int side = 0; side < 2; side++) {
        forest->nodes[forest->node_count] = forest->nodes[pair[side]];
        memcpy(forest->moments + forest->node_count++ * stride, forest->moments + pair[side] * stride,
               stride * sizeof(float));
    }
    forest->nodes[pair[0]].child = (int32_t)forest->node_count - 2;
    grafting->kernels->fit_parent(forest, grafting->method, pair[0]);
}

/* One tree out of a root of the softening from each of these packages that has one; 0 if none has.
 * Those roots are struck from the list. */
static uint32_t graft(const Grafting *grafting, size_t first, size_t end)
{
    if (grafting->first_root[first] == grafting->first_root[end])
        return 0;
    if (end - first > 1) {
        const size_t middle = first + (end - first) / 2;
        const uint32_t lower = graft(grafting, first, middle), upper = graft(grafting, middle, end);
        if (lower && upper)
            make_siblings(grafting, (uint32_t[]){lower, upper});
        return lower ? lower : upper;
    }
    uint32_t *roots = grafting->forest->roots;
    for (size_t r = grafting->first_root[first]; r < grafting->first_root[end]; r++) {
        const uint32_t root = roots[r];
        if (root && grafting->forest->nodes[root].softening == grafting->softening) {
            roots[r] = 0;
            return root;
        }
    }
    return 0;
}

Forest join_packages(const Dealings *ranks, size_t count, const Kernels *kernels, const Method *method)
{
    size_t *first_root = memory_allocate(count + 1, sizeof *first_root), tree_count = 0;
    Forest forest = lay_side_by_side(ranks, count, method, first_root);
    uint32_t *trees = memory_allocate(forest.root_count, sizeof *trees);
    for (size_t r = 0; r < forest.root_count; r++)
        if (forest.roots[r])
            trees[tree_count++] = graft(
                &(Grafting){&forest, kernels, method, first_root, forest.nodes[forest.roots[r]].softening}, 0,
                count);
    free(forest.roots);
    free(first_root);
    forest.roots = trees;
    forest.root_count = tree_count;
    return forest;
}

void join_free(const Forest *forest)
{
    free(forest->nodes);
    free(forest->moments);
    free(forest->roots);
    free((void *)forest->position[0]);
}
