#include "tree/package.h"

#include <stdlib.h>

#include "core/memory.h"
#include "tree/package_layout.h"

/* A top has this many levels below each root, and goes deeper only up to so many nodes. */
enum { TOP_LEVELS = 2, TOP_NODES = 2048 };

/* Which nodes a package holds. */
typedef struct {
    const Forest *forest;
    const Kernels *kernels;
    const Method *method;
    Demand demand;
    const uint32_t *roots;
    size_t root_count;
    int least_levels;
    size_t most_nodes;
} Order;

typedef struct {
    uint32_t node;
    int32_t child; /* as it will be in the package */
    int level;
} Choice;

/* Breadth first, so that siblings stay adjacent. */
static Choice *choose_nodes(const Order *order, Header *header)
{
    size_t capacity = 0, count = order->root_count;
    Choice *chosen = memory_reserve(NULL, &capacity, count + 128, sizeof *chosen);
    for (size_t r = 0; r < count; r++)
        chosen[r] = (Choice){.node = order->roots[r]};
    for (size_t c = 0; c < count; c++) {
        const Node *node = &order->forest->nodes[chosen[c].node];
        const bool obligatory = chosen[c].level < order->least_levels && node->child != NODE_LEAF;
        if (!obligatory && (count + header->bodies >= order->most_nodes ||
                            order->kernels->satisfies(node, &order->demand, order->method, NULL))) {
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

/* Frees the order's demand. */
static Package pack(Order *order)
{
    const Forest *forest = order->forest;
    const size_t stride = moment_stride(order->method->order);
    Header header = {.roots = order->root_count};
    Choice *chosen = choose_nodes(order, &header);
    Package package = {.bytes = sizeof header + header.nodes * (sizeof(Node) + stride * sizeof(float)) +
                                4 * header.bodies * sizeof(double)};
    package.data = memcpy(memory_allocate(package.bytes, 1), &header, sizeof header);
    const Contents out = contents_of(package, stride);
    const double *const columns[4] = {forest->position[0], forest->position[1], forest->position[2],
                                      forest->mass};
    for (size_t c = 0, first = 0; c < header.nodes; c++) {
        const Node *node = &forest->nodes[chosen[c].node];
        out.nodes[c] = *node;
        out.nodes[c].child = chosen[c].child;
        out.nodes[c].first = chosen[c].child == NODE_LEAF ? (uint32_t)first : chosen[c].node;
        memcpy(out.moments + c * stride, forest->moments + chosen[c].node * stride, stride * sizeof(float));
        if (chosen[c].child != NODE_LEAF)
            continue;
        for (size_t k = 0; k < 4; k++)
            memcpy(out.columns + k * header.bodies + first, columns[k] + node->first,
                   node->count * sizeof(double));
        first += node->count;
    }
    free(chosen);
    demand_free(&order->demand);
    return package;
}

/* For each box of the poll, the nodes that it needs opened, down to those that few boxes need. */
static void count_needs(const Order *order, uint32_t index, size_t few, size_t needs[PACKAGE_POLL])
{
    const Node *node = &order->forest->nodes[index];
    bool refuses[PACKAGE_POLL] = {0};
    order->kernels->satisfies(node, &order->demand, order->method, refuses);
    size_t refusals = 0;
    for (size_t b = 0; b < PACKAGE_POLL; b++) {
        needs[b] += refuses[b];
        refusals += refuses[b];
    }
    for (int side = 0; side < 2 && refusals > few && node->child != NODE_LEAF; side++)
        count_needs(order, (uint32_t)(node->child + side), few, needs);
}

Package package_top(const Forest *forest, const DemandBox *poll, size_t count, size_t excused,
                    const Kernels *kernels, const Method *method)
{
    Order order = {
        forest,     kernels,  method, demand_from(poll, count, count), forest->roots, forest->root_count,
        TOP_LEVELS, TOP_NODES};
    size_t needs[PACKAGE_POLL] = {0}, kept = 0;
    for (size_t r = 0; r < forest->root_count; r++)
        count_needs(&order, forest->roots[r], excused / 2, needs);
    demand_free(&order.demand);
    DemandBox served[PACKAGE_POLL];
    for (size_t b = 0; b < count; b++) {
        size_t needier = 0;
        for (size_t other = 0; other < count; other++)
            needier += needs[other] > needs[b];
        if (needier >= excused)
            served[kept++] = poll[b];
    }
    order.demand = demand_from(served, kept, kept);
    return pack(&order);
}

size_t package_pruned(Package top, const Node **nodes)
{
    const Contents in = contents_of(top, 0);
    size_t count = 0;
    for (const Node *node = in.nodes; node < in.nodes + in.header->nodes; node++)
        if (node->child == NODE_PRUNED)
            nodes[count++] = node;
    return count;
}

Package package_ask(Package top, const Demand *demand, const Kernels *kernels, const Method *method)
{
    const Contents in = contents_of(top, moment_stride(method->order));
    uint32_t first = 0, count = 0;
    while (first < in.header->nodes && (in.nodes[first].child != NODE_PRUNED ||
                                        kernels->satisfies(&in.nodes[first], demand, method, NULL)))
        first++;
    if (first == in.header->nodes)
        return (Package){0};
    Wanted *wanted = memory_allocate(in.header->nodes, sizeof *wanted);
    bool *near = memory_zeroed(demand->whole_count, sizeof *near);
    for (uint32_t n = first; n < in.header->nodes; n++)
        if (in.nodes[n].child == NODE_PRUNED && !kernels->satisfies(&in.nodes[n], demand, method, near))
            wanted[count++] = (Wanted){in.nodes[n].first, n};
    const size_t box_count = demand_count_selected(demand, near);
    const size_t bytes = sizeof(Question) + count * sizeof *wanted + box_count * sizeof(DemandBox);
    Question *question = memory_allocate(bytes, 1);
    *question = (Question){count, box_count, demand->whole_count};
    memcpy(question->wanted, wanted, count * sizeof *wanted);
    demand_select(demand, near, (DemandBox *)(question->wanted + count));
    free(wanted);
    free(near);
    return (Package){question, bytes};
}

Package package_answer(const Forest *forest, Package question, const Kernels *kernels, const Method *method)
{
    const Question *asked = question.data;
    uint32_t *roots = memory_allocate(asked->wanted_count, sizeof *roots);
    for (size_t w = 0; w < asked->wanted_count; w++)
        roots[w] = asked->wanted[w].node;
    const Demand demand = demand_from((const DemandBox *)(asked->wanted + asked->wanted_count),
                                      asked->box_count, asked->whole_count);
    const Package answer =
        pack(&(Order){forest, kernels, method, demand, roots, asked->wanted_count, .most_nodes = SIZE_MAX});
    free(roots);
    return answer;
}
