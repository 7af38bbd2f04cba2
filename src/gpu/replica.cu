/* Moving the bodies to the device, reordering them there, and bringing them back. */
#include "gpu/replica.cuh"

template <class T> static Carried carry(const char *name, T **column, bool moving = false)
{
    return Carried{{}, {name, sizeof(T), (void *)column}, moving, false};
}

Replica *replica_create(Bodies *bodies, KdHeap *heap, const GravitySettings *settings)
{
    Replica *replica = (Replica *)memory_zeroed(1, sizeof *replica);
    replica->host = bodies;
    replica->heap = heap;
    Columns *c = &replica->columns;
    const Carried carried[CARRIED_COUNT] = {carry("x", &c->position[0]),
                                            carry("y", &c->position[1]),
                                            carry("z", &c->position[2]),
                                            carry("mass", &c->mass),
                                            carry("level", &c->level),
                                            carry("force_scale", &c->force_scale),
                                            carry("cost", &c->cost),
                                            carry("long_range_x", &c->long_range[0]),
                                            carry("long_range_y", &c->long_range[1]),
                                            carry("long_range_z", &c->long_range[2]),
                                            carry("long_range_potential", &c->long_range[POTENTIAL]),
                                            carry("vx", &c->velocity[0], true),
                                            carry("vy", &c->velocity[1], true),
                                            carry("vz", &c->velocity[2], true),
                                            carry("trend", &c->trend, true),
                                            carry("galaxy", &c->galaxy, true),
                                            carry("type", &c->type),
                                            carry("origin on the host", &c->origin)};
    memcpy(replica->carried, carried, sizeof carried);
    CHECK(cudaStreamCreateWithFlags(&replica->copy_stream, cudaStreamNonBlocking));
    zeroed<WalkReport>(&replica->report, 1);
    const BackgroundSettings &background = settings->background;
    replica->background =
        Background{{uploaded(&replica->terms, background.terms, background.count), background.count},
                   settings->constant};
    return replica;
}

void replica_destroy(Replica *replica)
{
    wait_for_device();
    for (Carried &carried : replica->carried)
        release_on_device(&carried.block);
    Block *const blocks[] = {&replica->field,          &replica->spare,        &replica->own.nodes,
                             &replica->own.moments,    &replica->own.roots,    &replica->remote.nodes,
                             &replica->remote.moments, &replica->remote.roots, &replica->remote.bodies,
                             &replica->rows,           &replica->cuts,         &replica->scan,
                             &replica->batches,        &replica->tally,        &replica->report,
                             &replica->walk.scratch,   &replica->walk.offers,  &replica->walk.offer_places,
                             &replica->walk.roots,     &replica->walk.shifts,  &replica->question,
                             &replica->answer,         &replica->sets,         &replica->terms};
    for (Block *block : blocks)
        release_on_device(block);
    release_pinned(&replica->pinned);
    CHECK(cudaStreamDestroy(replica->copy_stream));
    free(replica);
}

static void point_at(const Carried *carried, void *data)
{
    memcpy(carried->device.handle, &data, sizeof data);
}

static const Column *host_column(const Replica *replica, const Carried *carried)
{
    for (size_t c = 0; c < replica->host->column_count; c++)
        if (strcmp(replica->host->columns[c].name, carried->device.name) == 0)
            return &replica->host->columns[c];
    return NULL;
}

struct CountUp {
    uint32_t *values;
    size_t count;
};

static __global__ void count_up_kernel(CountUp task)
{
    for (const size_t i : own_items(task.count))
        task.values[i] = (uint32_t)i;
}

void count_up(uint32_t *values, size_t count) { launch_over(count_up_kernel, count, CountUp{values, count}); }

void replica_upload(Replica *replica, bool moving)
{
    const size_t count = replica->columns.count = replica->host->count;
    for (Carried &carried : replica->carried) {
        const Column *host = host_column(replica, &carried);
        const size_t bytes = count * carried.device.size;
        carried.present =
            host ? moving || !carried.moving : carried.device.handle == &replica->columns.origin;
        point_at(&carried, carried.present ? reserve_on_device(&carried.block, bytes) : NULL);
        if (carried.present && host)
            copy_to_device((char *)carried.block.data, (const char *)column_data(host), bytes);
    }
    count_up(replica->columns.origin, count);
    replica->columns.field = reserve<float4>(&replica->field, count);
    reserve<double>(&replica->spare, count);
    replica->reordered = replica->has_results = false;
    replica->sink_count = 0;
}

void replica_set_units(Replica *replica, const Method *method)
{
    replica->has_results = true;
    replica->acceleration_unit = method->acceleration_unit;
    replica->potential_unit = -method->acceleration_unit / method->length_scale;
}

/* Results that came from a device return to the very same floats. */
void replica_upload_results(Replica *replica, const Method *method)
{
    const Bodies *host = replica->host;
    replica_set_units(replica, method);
    float4 *field = (float4 *)memory_allocate(host->count, sizeof *field);
    const double unit = replica->acceleration_unit;
#pragma omp parallel for if (host->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < host->count; i++)
        field[i] = float4{(float)(host->acceleration[0][i] / unit), (float)(host->acceleration[1][i] / unit),
                          (float)(host->acceleration[2][i] / unit),
                          (float)(host->potential[i] / replica->potential_unit)};
    copy_to_device(replica->columns.field, field, host->count);
    free(field);
}

template <class T> struct Gather {
    T *to;
    const T *from;
    const uint32_t *order;
    size_t count;
};

template <class T> static __global__ void gather_kernel(Gather<T> task)
{
    T *__restrict__ to = task.to;
    const T *__restrict__ from = task.from;
    const uint32_t *__restrict__ order = task.order;
    for (const size_t i : own_items(task.count))
        to[i] = from[order[i]];
}

template <class T> static void gather(void *to, const void *from, const uint32_t *order, size_t count)
{
    launch_over(gather_kernel<T>, count, Gather<T>{(T *)to, (const T *)from, order, count});
}

void replica_permute(Replica *replica, const uint32_t *order)
{
    const size_t count = replica->columns.count;
    for (Carried &carried : replica->carried) {
        if (!carried.present)
            continue;
        const size_t size = carried.device.size;
        const Block gathered = replica->spare;
        (size == 8   ? gather<uint64_t>
         : size == 4 ? gather<uint32_t>
         : size == 2 ? gather<uint16_t>
                     : gather<uint8_t>)(gathered.data, carried.block.data, order, count);
        if (size == sizeof(double)) {
            replica->spare = carried.block;
            carried.block = gathered;
            point_at(&carried, gathered.data);
        } else {
            CHECK(cudaMemcpyAsync(carried.block.data, gathered.data, count * size, cudaMemcpyDeviceToDevice,
                                  0));
        }
    }
    replica->reordered = true;
    replica->has_results = false;
    replica->sink_count = 0;
}

static const Carried *carrier_of(const Replica *replica, const Column *column)
{
    for (const Carried &carried : replica->carried)
        if (carried.present && strcmp(carried.device.name, column->name) == 0)
            return &carried;
    return NULL;
}

/* The columns that stayed on the host. */
static void follow_order(Replica *replica)
{
    const Bodies *host = replica->host;
    uint32_t *origin = replica->heap->index;
    copy_to_host(origin, replica->columns.origin, host->count);
    for (size_t c = 0; c < host->column_count; c++) {
        const Column *column = &host->columns[c];
        if (carrier_of(replica, column))
            continue;
        void *gathered = memory_allocate(host->count, column->size);
        column_gather(column, origin, host->count, gathered);
        memcpy(column_data(column), gathered, host->count * column->size);
        free(gathered);
    }
    count_up(replica->columns.origin, host->count);
    replica->reordered = false;
}

static void fetch_results(const Replica *replica)
{
    const Bodies *host = replica->host;
    float4 *field = (float4 *)memory_allocate(host->count, sizeof *field);
    copy_to_host(field, replica->columns.field, host->count);
#pragma omp parallel for if (host->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < host->count; i++) {
        double acceleration[3];
        field_acceleration(field[i], replica->acceleration_unit, acceleration);
        for (int k = 0; k < 3; k++)
            host->acceleration[k][i] = acceleration[k];
        host->potential[i] = field[i].w * replica->potential_unit;
    }
    free(field);
}

void replica_fetch(Replica *replica)
{
    const Bodies *host = replica->host;
    if (replica->reordered)
        follow_order(replica);
    for (size_t c = 0; c < host->column_count; c++) {
        const Column *column = &host->columns[c];
        const Carried *carried = carrier_of(replica, column);
        if (carried)
            copy_to_host((char *)column_data(column), (const char *)carried->block.data,
                         host->count * column->size);
    }
    if (replica->has_results)
        fetch_results(replica);
    copy_to_host(replica->heap->index, replica->sinks, replica->sink_count);
}
