/* A one-sided dual-tree walk. Sinks are divided recursively; each takes what it can into a local expansion
 * and hands that on, with the sources that it left undecided. A leaf takes the rest body by body.
 *
 * Threads take batches of sinks, each of which starts from the roots. The batches do not depend on
 * the number of threads, so neither do the results. */
#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "tree/lane/images.h"
#include "tree/vector/walker.h"

enum { SMALLEST_BATCH = 256, LARGEST_BATCH = 8192 };

/* A leaf takes a short list more cheaply as multipoles than into an expansion of its own. */
enum { LONG_LIST = 128 };

enum { MOST_PARTS = 4 };

static size_t undecided_count(const Heritage *heritage)
{
    return heritage->undecided->sources.count + heritage->undecided->pending.count;
}

/* Sifts the sources, and takes what it can into `local`. */
static void take_far_field(Walker *walker, const Sink *sink, Heritage *own, Local *local)
{
    const Expansions *expansions = walker->expansions;
    Sifter *sifter = &walker->sifter;
    Undecided *kept = &walker->kept[own->depth++];
    FOR_ISA(sift_far)(sifter, sink, own->undecided, kept);
    own->undecided = kept;
    if (!sifter->m2l.count && !sifter->points.count)
        return;
    if (own->local)
        expansions->l2l(own->about, own->local, sink, local);
    else
        *local = (Local){0};
    expansions->add_to_local(sifter->forest, sifter->method, &sifter->m2l, &sifter->points, sink, local);
    own->local = local;
    own->about = sink;
    own->cost += (expansions->m2l_cost * (float)sifter->m2l.count +
                  expansions->p2l_cost * (float)(LANES * sifter->points.count)) /
                 (float)(sink->span.end - sink->span.first);
}

/* Where M2L is cheap, sinks of about 4, 16, 64 ... leaves would not repay their sifting, so they are halved
 * again at once. */
static bool is_passed_over(Span span, int order)
{
    const size_t count = span.end - span.first;
    return order <= 5 && count > 2 * LEAF_SIZE && __builtin_clzll(count - 1) % 2 == 0;
}

/* Returns the number of parts. */
static size_t divide(const Walker *walker, const Sink *sink, const SinkRun *run, SinkRun parts[MOST_PARTS])
{
    if (sink->span.end - sink->span.first <= LEAF_SIZE) {
        parts[0] = parts[1] = *run;
        parts[0].span.end = parts[1].span.first = FOR_ISA(part_leaf)(&walker->batch, sink);
        return 2;
    }
    SinkRun halves[2];
    sinks_halve(walker->batch.body, *run, halves);
    size_t count = 0;
    for (int h = 0; h < 2; h++)
        if (is_passed_over(halves[h].span, walker->walk->method->order)) {
            sinks_halve(walker->batch.body, halves[h], parts + count);
            count += 2;
        } else {
            parts[count++] = halves[h];
        }
    return count;
}

static void descend(Walker *walker, const Sink *sink, const SinkRun *run, const Heritage *parent)
{
    const Method *method = walker->walk->method;
    const size_t count = sink->span.end - sink->span.first;
    Heritage own = *parent;
    Local local;
    const bool long_list = own.depth == 0 || undecided_count(&own) > LONG_LIST;
    if (!method->barnes_hut && count > (long_list ? FEW_BODIES : LEAF_SIZE))
        take_far_field(walker, sink, &own, &local);
    if (walker->foreign && undecided_count(&own) == 0) {
        if (own.local)
            FOR_ISA(finish_far)(walker, sink, &own);
    } else if (count > LEAF_SIZE || !FOR_ISA(finish_leaf)(walker, sink, &own)) {
        SinkRun runs[MOST_PARTS];
        Sink parts[MOST_PARTS];
        const size_t part_count = divide(walker, sink, run, runs);
        for (size_t p = 0; p < part_count; p++)
            parts[p] = (Sink){.span = runs[p].span, .softening = sink->softening};
        FOR_ISA(measure_sinks)(&walker->batch, method, parts, part_count);
        for (size_t p = 0; p < part_count; p++)
            descend(walker, &parts[p], &runs[p], &own);
    }
}

/* For the first `count` bodies of the walker, whose positions it has. */
static void walk_from_roots(Walker *walker, SinkRun batch, size_t count)
{
    const Walk *walk = walker->walk;
    const Method method = *walk->method;
    for (size_t s = 0; s < count; s++)
        walker->batch.limit[s] = error_limit(&method, walk->sinks->force_scale[walker->batch.body[s]]);
    const Undecided roots = {.pending = {.id = walk->sources->roots, .count = walk->sources->root_count}};
    Sink sink = {.span = {0, count}, .softening = (float)(batch.softening * method.length_scale)};
    FOR_ISA(measure_sinks)(&walker->batch, walk->method, &sink, 1);
    descend(walker, &sink, &(SinkRun){sink.span, batch.node, batch.softening},
            &(Heritage){.undecided = &roots});
}

static void walk_image(Walker *walker, SinkRun batch, const int image[3])
{
    const Sinks *sinks = walker->walk->sinks;
    const Method *method = walker->walk->method;
    size_t count = 0;
    for (size_t s = batch.span.first; s < batch.span.end; s++) {
        const uint32_t i = walker->batch.body[count] = sinks->index[s];
        double moved[3];
        for (int k = 0; k < 3; k++)
            walker->batch.position[k][count] = moved[k] =
                sinks->bodies->position[k][i] * method->length_scale - image[k] * method->split.period;
        count += is_near_sources(&method->split, moved);
    }
    if (count)
        walk_from_roots(walker, batch, count);
}

/* After the batch itself, whose positions the walker still has. */
static void walk_images(Walker *walker, SinkRun batch)
{
    Images near[3];
    for (int k = 0; k < 3; k++) {
        const double *position = walker->batch.position[k];
        double low = INFINITY, high = -INFINITY;
#pragma omp simd reduction(min : low) reduction(max : high)
        for (size_t s = 0; s < batch.span.end - batch.span.first; s++) {
            low = position[s] < low ? position[s] : low;
            high = position[s] > high ? position[s] : high;
        }
        near[k] = images_near(&walker->walk->method->split, k, low, high);
    }
    walker->foreign = true;
    for (int x = near[0].first; x <= near[0].last; x++)
        for (int y = near[1].first; y <= near[1].last; y++)
            for (int z = near[2].first; z <= near[2].last; z++)
                if (x || y || z)
                    walk_image(walker, batch, (int[]){x, y, z});
}

static void walk_batch(Walker *walker, SinkRun batch)
{
    const Sinks *sinks = walker->walk->sinks;
    const double length_scale = walker->walk->method->length_scale;
    const size_t count = batch.span.end - batch.span.first;
    memcpy(walker->batch.body, sinks->index + batch.span.first, count * sizeof *walker->batch.body);
    for (int k = 0; k < 3; k++)
        for (size_t s = 0; s < count; s++)
            walker->batch.position[k][s] = sinks->bodies->position[k][walker->batch.body[s]] * length_scale;
    walker->foreign = walker->walk->remote;
    walk_from_roots(walker, batch, count);
    if (walker->walk->method->split.period > 0)
        walk_images(walker, batch);
}

static Walker walker_create(const Walk *walk, size_t batch_size)
{
    Walker walker = {.walk = walk,
                     .expansions = FOR_ISA(expansions)[walk->method->order],
                     .sifter = {.forest = walk->sources, .method = walk->method},
                     .batch.limit = memory_allocate(batch_size, sizeof(float)),
                     .batch.body = memory_allocate(batch_size, sizeof(uint32_t))};
    for (int k = 0; k < 3; k++)
        walker.batch.position[k] = memory_allocate(batch_size, sizeof(double));
    return walker;
}

static void walker_free(const Walker *walker)
{
    const Sifter *sifter = &walker->sifter;
    void *const blocks[] = {sifter->queue.id,
                            sifter->m2l.columns,
                            sifter->m2p[0].nodes.columns,
                            sifter->m2p[1].nodes.columns,
                            sifter->gathered.columns,
                            sifter->distant_p2p.id,
                            sifter->close_p2p.id,
                            sifter->wide_leaves.id,
                            sifter->points.points,
                            walker->near.points,
                            walker->batch.limit,
                            walker->batch.body,
                            walker->batch.position[0],
                            walker->batch.position[1],
                            walker->batch.position[2]};
    for (size_t b = 0; b < sizeof blocks / sizeof *blocks; b++)
        free(blocks[b]);
    for (int depth = 0; depth < DEPTH_LIMIT; depth++) {
        free(walker->kept[depth].sources.columns);
        free(walker->kept[depth].pending.id);
    }
}

void FOR_ISA(walk)(const Walk *walk)
{
    /* Larger batches start from the roots less often, and smaller ones keep more threads busy. */
    const size_t batch_size =
        (size_t)fmin(fmax(8 * sqrt((double)walk->sinks->count), SMALLEST_BATCH), LARGEST_BATCH);
    size_t batch_count;
    SinkRun *batches = sinks_divide(walk->sinks, batch_size, &batch_count);
    const Span share = walk->percent.end ? walk->percent : (Span){0, 100};
#pragma omp parallel if (batch_count > 1)
    {
        const unsigned mode = flush_denormals();
        Walker walker = walker_create(walk, batch_size);
#pragma omp for schedule(dynamic) nowait
        for (size_t b = batch_count * share.first / 100; b < batch_count * share.end / 100; b++) {
            walk_batch(&walker, batches[b]);
            if (walk->poll && omp_get_thread_num() == 0)
                walk->poll(walk->context);
        }
#pragma omp atomic
        *walk->sinks->interactions += (double)walker.interactions;
        walker_free(&walker);
        restore_denormals(mode);
    }
    free(batches);
}
