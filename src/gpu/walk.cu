/* Starting a walk: its sources, and their periodic images. */
#include "gpu/orders.cuh"

static Forest upload_forest(ForestBlocks *blocks, const Forest *host, const Method *method)
{
    Forest forest = *host;
    forest.nodes = uploaded(&blocks->nodes, host->nodes, host->node_count);
    forest.moments =
        uploaded(&blocks->moments, host->moments, host->node_count * moment_stride(method->order));
    forest.roots = uploaded(&blocks->roots, host->roots, host->root_count);
    size_t count = 0;
    for (const Node *node = host->nodes; node < host->nodes + host->node_count; node++)
        if (node->child == NODE_LEAF && node->first + node->count > count)
            count = node->first + node->count;
    double *columns = reserve<double>(&blocks->bodies, 4 * count);
    for (size_t k = 0; k < 4; k++) {
        copy_to_device(columns + k * count, k < 3 ? host->position[k] : host->mass, count);
        (k < 3 ? forest.position[k] : forest.mass) = columns + k * count;
    }
    return forest;
}

static void launch_walk(Replica *replica, const Method *method, const Forest &sources, bool foreign,
                        const double (*shifts)[4])
{
    WalkTask task = {};
    task.sources = sources;
    task.method = *method;
    task.rule = acceptance_for(method);
    task.tuning = gpu.tuning;
    task.foreign = foreign;
    task.accompanied = !foreign && replica->pinned.data;
    task.shifts = shifts;
    task.bodies = replica->columns;
    task.sinks = replica->sinks;
    task.sink_count = replica->sink_count;
    task.tally = zeroed<Tally>(&replica->tally, 1);
    task.batches = replica_batch_sinks(replica, task.tally);
    task.report = (WalkReport *)replica->report.data;
    const OrderKernels *kernels = kernels_for(method);
    (shifts ? kernels->walk_short_range : kernels->walk)(task, &replica->walk);
}

/* Each image has its own copy of the roots. */
static void walk_images(Replica *replica, const Method *method, Forest sources, const uint32_t *roots,
                        bool foreign, const double (*shifts)[4], size_t images)
{
    uint32_t *copies = (uint32_t *)memory_allocate(images * sources.root_count, sizeof *copies);
    for (size_t n = 0; n < images * sources.root_count; n++)
        copies[n] = roots[n % sources.root_count] | (uint32_t)(n / sources.root_count) << IMAGE_SHIFT;
    sources.root_count *= images;
    sources.roots = uploaded(&replica->walk.roots, copies, sources.root_count);
    free(copies);
    launch_walk(replica, method, sources, foreign, uploaded(&replica->walk.shifts, shifts, images));
}

/* The first walk starts with the sources themselves. Only bodies that have strayed far need a second. */
static void walk_short_range(Replica *replica, const Method *method, const Forest &sources,
                             const uint32_t *roots, bool foreign)
{
    const RangeSplit *split = &method->split;
    if (sources.node_count >> IMAGE_SHIFT)
        fail("a GPU cannot take over 1e9 bodies with a mesh; use more ranks");
    Images near[3] = {};
    for (int k = 0; k < 3 && split->period > 0; k++)
        near[k] = images_near(split, k, split->low[k], split->high[k]);
    double shifts[MOST_IMAGES][4] = {};
    size_t images = 1;
    for (int x = near[0].first; x <= near[0].last; x++)
        for (int y = near[1].first; y <= near[1].last; y++)
            for (int z = near[2].first; z <= near[2].last; z++) {
                if (!x && !y && !z)
                    continue;
                if (images == MOST_IMAGES) {
                    walk_images(replica, method, sources, roots, foreign, shifts, images);
                    foreign = true;
                    images = 0;
                }
                const double shift[4] = {x * split->period, y * split->period, z * split->period, 0};
                memcpy(shifts[images++], shift, sizeof shift);
            }
    walk_images(replica, method, sources, roots, foreign, shifts, images);
}

void replica_start_walk(Replica *replica, const Method *method, const Forest *remote)
{
    replica_set_units(replica, method);
    if (replica->sink_count == 0)
        return;
    const Forest sources = remote ? upload_forest(&replica->remote, remote, method) : replica_forest(replica);
    if (split_of(method))
        walk_short_range(replica, method, sources, remote ? remote->roots : replica->heap->roots,
                         remote != NULL);
    else
        launch_walk(replica, method, sources, remote != NULL, NULL);
}
