#include "tree/package.h"

#include <stdlib.h>

#include "core/memory.h"
#include "tree/package_layout.h"

/* For its poll, a top grows up to so many nodes, and leaves one in that many boxes to ask for more. */
enum { TOP_NODES = 2048, EXCUSED_ONE_IN = 8 };

/* A polled box stands for many ranks, which see a node at other angles. */
#define POLL_ANGLE 0.7F

/* Which nodes a package holds. */
typedef struct {
    Offering offering;
    Demand demand;
    const uint32_t *roots;
    size_t root_count;
    int least_levels;
    size_t most_nodes;
    uint32_t owner; /* of the nodes that it prunes */
} Order;

static bool is_enough(const Order *order, const Node *node, bool *doubted)
{
    return order->offering.kernels->satisfies(node, &order->demand, order->offering.method, doubted);
}

typedef struct {
    uint32_t node;
    int32_t child; /* as it will be in the package */
    int level;
    bool cut; /* pruned here, and not before */
} Choice;

/* Breadth first, so that siblings stay adjacent. */
static Choice *choose_nodes(const Order *order, Header *header)
{
    size_t capacity = 0, count = order->root_count;
    Choice *chosen = memory_reserve(NULL, &capacity, count + 128, sizeof *chosen);
    for (size_t r = 0; r < count; r++)
        chosen[r] = (Choice){.node = order->roots[r]};
    for (size_t c = 0; c < count; c++) {
        const Node *node = &order->offering.forest->nodes[chosen[c].node];
        const bool obligatory = chosen[c].level < order->least_levels && node->child != NODE_LEAF;
        if (!obligatory && (count + header->bodies >= order->most_nodes || is_enough(order, node, NULL))) {
            chosen[c].child = NODE_PRUNED;
            chosen[c].cut = true;
        } else if (node->child == NODE_PRUNED) {
            chosen[c].child = NODE_PRUNED;
        } else if (node->child == NODE_LEAF) {
            header->bodies += node->count;
        } else {
            chosen = memory_reserve(chosen, &capacity, count + 2, sizeof *chosen);
            chosen[c].child = (int32_t)count + 1;
            for (int side = 0; side < 2; side++) {
                chosen[count++] =
                    (Choice){.node = (uint32_t)(node->child + side), .level = chosen[c].level + 1};
                __builtin_prefetch(&order->offering.forest->nodes[node->child + side]);
            }
        }
    }
    header->nodes = count;
    return chosen;
}

/* Frees the order's demand. */
static Package pack(Order *order)
{
    const Forest *forest = order->offering.forest;
    const size_t stride = moment_stride(order->offering.method->order);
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
        if (chosen[c].cut)
            prune_node(&out.nodes[c], chosen[c].node, order->owner);
        memcpy(out.moments + c * stride, forest->moments + chosen[c].node * stride, stride * sizeof(float));
        if (chosen[c].child != NODE_LEAF)
            continue;
        out.nodes[c].first = (uint32_t)first;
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
    const Node *node = &order->offering.forest->nodes[index];
    bool refuses[PACKAGE_POLL] = {0};
    is_enough(order, node, refuses);
    size_t refusals = 0;
    for (size_t b = 0; b < PACKAGE_POLL; b++) {
        needs[b] += refuses[b];
        refusals += refuses[b];
    }
    for (int side = 0; side < 2 && refusals > few && node->child > NODE_PRUNED; side++)
        count_needs(order, (uint32_t)(node->child + side), few, needs);
}

Package package_top(Offering own, int rank, int levels, const DemandBox *poll, size_t count)
{
    const Forest *forest = own.forest;
    Order order = {
        own,           demand_from(poll, count, count), forest->roots, forest->root_count, levels, TOP_NODES,
        (uint32_t)rank};
    const size_t excused = count / EXCUSED_ONE_IN + 1;
    size_t needs[PACKAGE_POLL] = {0}, kept = 0;
    for (size_t r = 0; r < forest->root_count; r++)
        count_needs(&order, forest->roots[r], excused / 2, needs);
    demand_free(&order.demand);
    DemandBox served[PACKAGE_POLL];
    for (size_t b = 0; b < count; b++) {
        size_t needier = 0;
        for (size_t other = 0; other < count; other++)
            needier += needs[other] > needs[b] || (needs[other] == needs[b] && other < b);
        if (needier >= excused)
            served[kept++] = poll[b];
    }
    order.demand = demand_from(served, kept, kept);
    Method cautious = *own.method;
    cautious.theta *= POLL_ANGLE;
    order.offering.method = &cautious;
    return pack(&order);
}

static Package make_question(const Wanted *wanted, size_t count, const Demand *demand, const bool *near)
{
    const size_t box_count = demand_count_selected(demand, near);
    const size_t bytes = sizeof(Question) + count * sizeof *wanted + box_count * sizeof(DemandBox);
    Question *question = memory_allocate(bytes, 1);
    *question = (Question){count, box_count, demand->whole_count};
    for (size_t w = 0; w < count; w++)
        question->wanted[w] = wanted[w];
    demand_select(demand, near, (DemandBox *)(question->wanted + count));
    return (Package){question, bytes};
}

static Demand demand_in(const Question *question)
{
    return demand_from((const DemandBox *)(question->wanted + question->wanted_count), question->box_count,
                       question->whole_count);
}

Package package_demand(const Demand *demand, const double place[3])
{
    bool *near = memory_allocate(demand->whole_count, sizeof *near);
    for (size_t w = 0; w < demand->whole_count; w++)
        near[w] = box_gap2(&demand->boxes[w], place) < box_diagonal2(&demand->boxes[w]);
    const Package question = make_question(NULL, 0, demand, near);
    free(near);
    return question;
}

Package package_summary(Offering tops, Package demand)
{
    return pack(&(Order){tops, demand_in(demand.data), tops.forest->roots, tops.forest->root_count,
                         .most_nodes = SIZE_MAX, NOBODY});
}

size_t package_nodes(Package package) { return package.data ? ((const Header *)package.data)->nodes : 0; }

size_t package_doubts(Package top, const Node **nodes)
{
    const Contents in = contents_of(top, 0);
    size_t count = 0;
    for (const Node *node = in.nodes; node < in.nodes + in.header->nodes; node++)
        if (node->child == NODE_PRUNED && node->count != NOBODY)
            nodes[count++] = node;
    return count;
}

int package_owner(const Node *doubt) { return (int)doubt->count; }

Package package_ask(Package top, const Node *const *doubts, size_t count, const Demand *demand,
                    const Kernels *kernels, const Method *method)
{
    size_t first = 0, wanted_count = 0;
    while (first < count && kernels->satisfies(doubts[first], demand, method, NULL))
        first++;
    if (first == count)
        return (Package){0};
    Wanted *wanted = memory_allocate(count, sizeof *wanted);
    bool *near = memory_zeroed(demand->whole_count, sizeof *near);
    for (size_t d = first; d < count; d++)
        if (!kernels->satisfies(doubts[d], demand, method, near))
            wanted[wanted_count++] =
                (Wanted){doubts[d]->first, (uint32_t)(doubts[d] - contents_of(top, 0).nodes)};
    const Package question = make_question(wanted, wanted_count, demand, near);
    free(wanted);
    free(near);
    return question;
}

/* The caller frees its roots. */
static Order order_in(Offering own, Package question)
{
    const Question *asked = question.data;
    uint32_t *roots = memory_allocate(asked->wanted_count, sizeof *roots);
    for (size_t w = 0; w < asked->wanted_count; w++)
        roots[w] = asked->wanted[w].node;
    return (Order){own, demand_in(asked), roots, asked->wanted_count, .most_nodes = SIZE_MAX, NOBODY};
}

Package package_answer(Offering own, Package question)
{
    Order order = order_in(own, question);
    const Package answer = pack(&order);
    free((void *)order.roots);
    return answer;
}

void package_stock_up(Offering own, Depot depot, const Package *questions, size_t count)
{
    uint32_t *stubs = NULL;
    size_t listed = 0, capacity = 0;
#pragma omp parallel for schedule(dynamic) if (count > 1)
    for (size_t q = 0; q < count; q++) {
        if (!questions[q].data)
            continue;
        Order order = order_in(own, questions[q]);
        Header header = {0};
        Choice *chosen = choose_nodes(&order, &header);
#pragma omp critical
        for (const Choice *choice = chosen; choice < chosen + header.nodes; choice++)
            if (choice->child == NODE_PRUNED && !choice->cut) {
                stubs = memory_reserve(stubs, &capacity, listed + 1, sizeof *stubs);
                stubs[listed++] = choice->node;
            }
        free(chosen);
        demand_free(&order.demand);
        free((void *)order.roots);
    }
    depot.fetch(depot.context, stubs, listed);
    free(stubs);
}
