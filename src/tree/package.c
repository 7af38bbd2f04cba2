#include "tree/package.h"

#include <stdlib.h>

#include "core/memory.h"

/* Levels below a root that every package has. */
enum { TOP_LEVELS = 2 };

/* Then come the nodes, roots first and numbered from 1, their moments, and x, y, z and mass of the bodies. */
typedef struct {
    size_t nodes, roots, bodies;
} Header;

typedef struct {
    Header *header;
    Node *nodes;
    float *moments;
    double *columns;
} Contents;

static size_t package_bytes(Header header, size_t stride)
{
    return sizeof header + header.nodes * (sizeof(Node) + stride * sizeof(float)) +
           4 * header.bodies * sizeof(double);
}

static Contents contents_of(void *data, size_t stride)
{
    Contents contents = {.header = data};
    contents.nodes = (Node *)(contents.header + 1);
    contents.moments = (float *)(contents.nodes + contents.header->nodes);
    contents.columns = (double *)(contents.moments + contents.header->nodes * stride);
    return contents;
}

typedef struct {
    uint32_t node;
    int32_t child; /* as it will be in the package */
    int level;
} Choice;

/* Breadth first, so that siblings stay adjacent. */
static Choice *choose_nodes(const Forest *forest, const Demand *demand, const Kernels *kernels,
                            const Method *method, Header *header)
{
    size_t capacity = 0, count = forest->root_count;
    Choice *chosen = memory_reserve(NULL, &capacity, count + 16, sizeof *chosen);
    for (size_t r = 0; r < count; r++)
        chosen[r] = (Choice){.node = forest->roots[r]};
    for (size_t c = 0; c < count; c++) {
        const Node *node = &forest->nodes[chosen[c].node];
        const bool in_top = chosen[c].level < TOP_LEVELS && node->child != NODE_LEAF;
        if (!in_top && kernels->satisfies(node, demand, method)) {
            chosen[c].child = NODE_PRUNED;
        } else if (node->child == NODE_LEAF) {
            header->bodies += node->count;
        } else {
            chosen = memory_reserve(chosen, &capacity, count + 2, sizeof *chosen);
            chosen[c].child = (int32_t)count + 1;
            for (int side = 0; side < 2; side++)
                chosen[count++] =
                    (Choice){.node = (uint32_t)(node->child + side), .level = chosen[c].level + 1};
        }
    }
    header->nodes = count;
    return chosen;
}

Package package_pack(const Forest *forest, const Demand *demand, const Kernels *kernels, const Method *method)
{
    const size_t stride = moment_stride(method->order);
    Header header = {.roots = forest->root_count};
    Choice *chosen = choose_nodes(forest, demand, kernels, method, &header);
    Package package = {.bytes = package_bytes(header, stride)};
    package.data = memcpy(memory_allocate(package.bytes, 1), &header, sizeof header);
    const Contents out = contents_of(package.data, stride);
    const double *const columns[4] = {forest->position[0], forest->position[1], forest->position[2],
                                      forest->mass};
    for (size_t c = 0, first = 0; c < header.nodes; c++) {
        const Node *node = &forest->nodes[chosen[c].node];
        out.nodes[c] = *node;
        out.nodes[c].child = chosen[c].child;
        memcpy(out.moments + c * stride, forest->moments + chosen[c].node * stride, stride * sizeof(float));
        if (chosen[c].child != NODE_LEAF)
            continue;
        for (size_t k = 0; k < 4; k++)
            memcpy(out.columns + k * header.bodies + first, columns[k] + node->first,
                   node->count * sizeof(double));
        out.nodes[c].first = (uint32_t)first;
        first += node->count;
    }
    free(chosen);
    return package;
}

bool package_suffices(Package package, const Demand *demand, const Kernels *kernels, const Method *method)
{
    const Contents in = contents_of(package.data, moment_stride(method->order));
    for (const Node *node = in.nodes; node < in.nodes + in.header->nodes; node++)
        if (node->child == NODE_PRUNED && !kernels->satisfies(node, demand, method))
            return false;
    return true;
}

/* With room for two more nodes a root. Package p's roots start at first_root[p]. */
static Forest lay_side_by_side(const Package *packages, size_t count, const Method *method,
                               size_t *first_root)
{
    const size_t stride = moment_stride(method->order);
    Header total = {.nodes = 1};
    for (size_t p = 0; p < count; p++) {
        const Header *header = packages[p].data ? packages[p].data : &(Header){0};
        first_root[p] = total.roots;
        total =
            (Header){total.nodes + header->nodes, total.roots + header->roots, total.bodies + header->bodies};
    }
    first_root[count] = total.roots;
    total.nodes += 2 * total.roots;
    double *columns = memory_allocate(4 * total.bodies, sizeof *columns);
    Forest forest = {.nodes = memory_allocate(total.nodes, sizeof(Node)),
                     .moments = memory_allocate(total.nodes * stride, sizeof(float)),
                     .roots = memory_allocate(total.roots, sizeof(uint32_t)),
                     .node_count = 1,
                     .position = {columns, columns + total.bodies, columns + 2 * total.bodies},
                     .mass = columns + 3 * total.bodies};
    forest.nodes[0] = (Node){0};
    for (size_t p = 0, first_body = 0; p < count; p++) {
        if (!packages[p].data)
            continue;
        const Contents in = contents_of(packages[p].data, stride);
        for (size_t r = 0; r < in.header->roots; r++)
            forest.roots[forest.root_count++] = (uint32_t)(forest.node_count + r);
        for (size_t n = 0; n < in.header->nodes; n++) {
            Node *node = &forest.nodes[forest.node_count + n];
            *node = in.nodes[n];
            node->first += (uint32_t)first_body;
            if (node->child > NODE_PRUNED)
                node->child += (int32_t)forest.node_count - 1;
        }
        memcpy(forest.moments + forest.node_count * stride, in.moments,
               in.header->nodes * stride * sizeof(float));
        for (size_t k = 0; k < 4; k++)
            memcpy(columns + k * total.bodies + first_body, in.columns + k * in.header->bodies,
                   in.header->bodies * sizeof(double));
        forest.node_count += in.header->nodes;
        first_body += in.header->bodies;
    }
    return forest;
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

Forest package_join(const Package *packages, size_t count, const Kernels *kernels, const Method *method)
{
    size_t *first_root = memory_allocate(count + 1, sizeof *first_root), tree_count = 0;
    Forest forest = lay_side_by_side(packages, count, method, first_root);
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

void package_free_joined(const Forest *forest)
{
    free(forest->nodes);
    free(forest->moments);
    free(forest->roots);
    free((void *)forest->position[0]);
}
