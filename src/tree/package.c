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

Forest package_join(const Package *packages, size_t count, const Method *method)
{
    const size_t stride = moment_stride(method->order);
    Header total = {.nodes = 1};
    for (size_t p = 0; p < count; p++) {
        const Header *header = packages[p].data;
        total =
            (Header){total.nodes + header->nodes, total.roots + header->roots, total.bodies + header->bodies};
    }
    double *columns = memory_allocate(4 * total.bodies, sizeof *columns);
    Forest forest = {.nodes = memory_allocate(total.nodes, sizeof(Node)),
                     .moments = memory_allocate(total.nodes * stride, sizeof(float)),
                     .roots = memory_allocate(total.roots, sizeof(uint32_t)),
                     .node_count = 1,
                     .position = {columns, columns + total.bodies, columns + 2 * total.bodies},
                     .mass = columns + 3 * total.bodies};
    forest.nodes[0] = (Node){0};
    for (size_t p = 0, first_body = 0; p < count; p++) {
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

void package_free_joined(const Forest *forest)
{
    free(forest->nodes);
    free(forest->moments);
    free(forest->roots);
    free((void *)forest->position[0]);
}
