/* The upward pass: centres, radii and moments, from the leaves to the root. */
#include <float.h>
#include <math.h>

#include "tree/lane/sizes.h"
#include "tree/vector/entries.h"
#include "tree/vector/expansions.h"

enum { SMALL_SIZE = 512, TASK_SIZE = 8192 };

typedef struct {
    const Forest *forest;
    const Method *method;
    const Expansions *expansions;
    size_t before_root;
    float softening;
    int spread_power;
} Fit;

ALWAYS_INLINE size_t load_bodies(const Fit *fit, const Node *node, const double origin[3], Points *out)
{
    for (size_t i = 0; i < node->count; i += LANES)
        load_points(fit->forest, fit->method, node->first + i, node->count - i, origin, 0, &out[i / LANES]);
    return (node->count + LANES - 1) / LANES;
}

ALWAYS_INLINE void measure_bodies(const Fit *fit, Node *node, const Points *points, size_t count)
{
    vfloat distance2[MEASURED_SIZE / LANES], farthest2 = {0}, weighted = {0};
    for (size_t v = 0; v < count; v++) {
        distance2[v] = norm2(points[v].x, points[v].y, points[v].z);
        farthest2 = maximum(farthest2, distance2[v]);
    }
    const float radius2 = greatest_lane(farthest2), per_radius2 = 1 / larger(radius2, FLT_MIN);
    for (size_t v = 0; v < count; v++) {
        const vfloat share2 = distance2[v] * per_radius2;
        weighted += points[v].mass * (fit->spread_power % 2 ? power(square_root(share2), fit->spread_power)
                                                            : power(share2, fit->spread_power / 2));
    }
    set_size(node, fit->spread_power, sqrtf(radius2), sum_lanes(weighted));
}

static size_t list_descendants(const Node *nodes, int32_t node, int levels, uint32_t *out)
{
    if (levels == 0 || nodes[node].child <= NODE_PRUNED) {
        *out = (uint32_t)node;
        return 1;
    }
    const size_t count = list_descendants(nodes, nodes[node].child, levels - 1, out);
    return count + list_descendants(nodes, nodes[node].child + 1, levels - 1, out + count);
}

static void measure_descendants(const Fit *fit, size_t index)
{
    Node *node = &fit->forest->nodes[index];
    uint32_t id[(1 << LOOK_DOWN) + LANES];
    const size_t count = list_descendants(fit->forest->nodes, (int32_t)index, LOOK_DOWN, id);
    for (size_t j = count; j < count + LANES; j++)
        id[j] = id[0];
    const Sink origin = {.centre = {node->centre[0], node->centre[1], node->centre[2]}};
    vfloat typical[(1 << LOOK_DOWN) / LANES + 1], mass[(1 << LOOK_DOWN) / LANES + 1], farthest = {0},
                                                                                      weighted = {0};
    for (size_t j = 0; j < count; j += LANES) {
        const Nodes part = load_nodes(fit->forest->nodes, id + j, &origin);
        const vfloat distance2 = norm2(part.x, part.y, part.z), distance = square_root(distance2);
        farthest = maximum(farthest, distance + part.radius);
        typical[j / LANES] = typical_distance(distance2, distance, part.spread);
        mass[j / LANES] = where(first_lanes(count - j), part.mass);
    }
    const float radius = greatest_lane(farthest), per_radius = 1 / larger(radius, FLT_MIN);
    for (size_t v = 0; v * LANES < count; v++)
        weighted += mass[v] * power(typical[v] * per_radius, fit->spread_power);
    set_size(node, fit->spread_power, radius, sum_lanes(weighted));
}

static void centre_leaf(const Fit *fit, Node *leaf)
{
    double origin[3];
    for (int k = 0; k < 3; k++)
        origin[k] = fit->forest->position[k][leaf->first] * fit->method->length_scale;
    Points points[LEAF_VECTORS];
    const size_t count = load_bodies(fit, leaf, origin, points);
    vfloat x = {0}, y = {0}, z = {0}, mass = {0};
    const vfloat first_mass = splat((float)(fit->forest->mass[leaf->first] * fit->method->mass_scale));
    bool alike = leaf->count == LEAF_SIZE;
    for (const Points *p = points; p < points + count; p++) {
        alike &= !mask_bits(less(p->mass, first_mass) | less(first_mass, p->mass));
        x += p->mass * p->x;
        y += p->mass * p->y;
        z += p->mass * p->z;
        mass += p->mass;
    }
    const float4 sums = sum_each(x, y, z, mass), mean = sums / larger(sums[3], FLT_MIN);
    leaf->mass = sums[3];
    leaf->body_mass = alike ? first_mass[0] : 0;
    for (int k = 0; k < 3; k++)
        leaf->centre[k] = origin[k] + mean[k];
}

/* The nodes of a small subtree, parents before their children. */
typedef struct {
    uint32_t leaves[SMALL_SIZE / LEAF_SIZE], parents[SMALL_SIZE / LEAF_SIZE];
    size_t leaf_count, parent_count;
} Subtree;

/* Each step is taken for all the nodes before the next, since that of one node is a long chain of dependent
 * instructions. */
static void fit_listed(const Fit *fit, const Subtree *tree)
{
    Node *nodes = fit->forest->nodes;
    Points points[SMALL_SIZE / LANES];
    size_t vectors[SMALL_SIZE / LEAF_SIZE];
    for (size_t l = 0; l < tree->leaf_count; l++)
        centre_leaf(fit, &nodes[tree->leaves[l]]);
    for (size_t l = 0; l < tree->leaf_count; l++) {
        Node *leaf = &nodes[tree->leaves[l]];
        vectors[l] = load_bodies(fit, leaf, leaf->centre, points + l * LEAF_VECTORS);
        measure_bodies(fit, leaf, points + l * LEAF_VECTORS, vectors[l]);
    }
    for (size_t l = 0; l < tree->leaf_count; l++)
        fit->expansions->p2m(&nodes[tree->leaves[l]], points + l * LEAF_VECTORS, vectors[l],
                             fit->forest->moments + tree->leaves[l] * moment_stride(fit->method->order));
    for (size_t p = tree->parent_count; p-- > 0;)
        centre_parent(&nodes[tree->parents[p]], nodes);
    for (size_t p = tree->parent_count; p-- > 0;) {
        Node *node = &nodes[tree->parents[p]];
        if (node->count <= MEASURED_SIZE)
            measure_bodies(fit, node, points, load_bodies(fit, node, node->centre, points));
        else
            measure_descendants(fit, tree->parents[p]);
    }
    for (size_t p = tree->parent_count; p-- > 0;)
        fit->expansions->m2m(fit->forest, tree->parents[p]);
}

/* `place` counts from 1 within the heap. Returns the node's number. */
static uint32_t start_node(const Fit *fit, size_t place, Span run)
{
    const size_t index = fit->before_root + place, count = run.end - run.first;
    Node *node = &fit->forest->nodes[index];
    node->softening = fit->softening;
    node->child = count > LEAF_SIZE ? (int32_t)(index + place) : NODE_LEAF;
    node->first = (uint32_t)run.first;
    node->count = (uint32_t)count;
    node->body_mass = 0;
    node->padding = 0;
    return (uint32_t)index;
}

static void list_subtree(const Fit *fit, size_t place, Span run, Subtree *tree)
{
    if (run.end - run.first <= LEAF_SIZE) {
        tree->leaves[tree->leaf_count++] = start_node(fit, place, run);
        return;
    }
    tree->parents[tree->parent_count++] = start_node(fit, place, run);
    list_subtree(fit, 2 * place, (Span){run.first, heap_middle(run)}, tree);
    list_subtree(fit, 2 * place + 1, (Span){heap_middle(run), run.end}, tree);
}

static void fit_subtree(const Fit *fit, size_t place, Span run)
{
    Subtree tree = {0};
    if (run.end - run.first <= SMALL_SIZE) {
        list_subtree(fit, place, run, &tree);
    } else {
        const Span left = {run.first, heap_middle(run)}, right = {left.end, run.end};
        const bool large = run.end - run.first > TASK_SIZE;
#pragma omp task if (large)
        fit_subtree(fit, 2 * place, left);
#pragma omp task if (large)
        fit_subtree(fit, 2 * place + 1, right);
#pragma omp taskwait
        tree.parents[tree.parent_count++] = start_node(fit, place, run);
    }
    fit_listed(fit, &tree);
}

void FOR_ISA(fit_parent)(const Forest *forest, const Method *method, uint32_t node)
{
    const Fit fit = {forest, method, FOR_ISA(expansions)[method->order],
                     .spread_power = source_order(method->order)};
    const unsigned mode = flush_denormals();
    centre_parent(&forest->nodes[node], forest->nodes);
    measure_descendants(&fit, node);
    fit.expansions->m2m(forest, node);
    restore_denormals(mode);
}

void FOR_ISA(fit_nodes)(const Forest *forest, const Method *method, uint32_t root, Span run, double softening)
{
    const Fit fit = {forest,
                     method,
                     FOR_ISA(expansions)[method->order],
                     root - 1,
                     (float)(softening * method->length_scale),
                     source_order(method->order)};
#pragma omp parallel if (run.end - run.first > TASK_SIZE)
    {
        const unsigned mode = flush_denormals();
#pragma omp single
        fit_subtree(&fit, 1, run);
        restore_denormals(mode);
    }
}
