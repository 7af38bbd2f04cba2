/* What an error check needs of bodies that stay on the device. */
#include "gpu/replica.cuh"

struct Marking {
    Columns bodies;
    double heavy_mass;
    uint8_t *marks;
};

static __global__ void mark_kernel(Marking task)
{
    for (const size_t i : own_items(task.bodies.count))
        task.marks[i] = body_mark(task.bodies.type[i], task.bodies.mass[i], task.heavy_mass);
}

/* The sinks take only half of the spare column. */
void replica_mark(Replica *replica, double heavy_mass, uint8_t *marks)
{
    const size_t count = replica->columns.count;
    const Marking task = {replica->columns, heavy_mass, (uint8_t *)(replica->sinks + count)};
    launch_over(mark_kernel, count, task);
    copy_to_host(marks, task.marks, count);
}

struct Glimpse {
    double position[3], acceleration[3], mass;
    uint8_t type;
};

struct Peeking {
    Columns bodies;
    double acceleration_unit;
    const uint32_t *index;
    size_t count;
    Glimpse *glimpses;
};

static __global__ void peek_kernel(Peeking task)
{
    const Columns &bodies = task.bodies;
    for (const size_t s : own_items(task.count)) {
        const uint32_t i = task.index[s];
        Glimpse &glimpse = task.glimpses[s];
        for (int k = 0; k < 3; k++)
            glimpse.position[k] = bodies.position[k][i];
        field_acceleration(bodies.field[i], task.acceleration_unit, glimpse.acceleration);
        glimpse.mass = bodies.mass[i];
        glimpse.type = bodies.type[i];
    }
}

void replica_peek(Replica *replica, const uint32_t *index, Bodies *few)
{
    const Peeking task = {replica->columns, replica->acceleration_unit,
                          uploaded(&replica->question, index, few->count), few->count,
                          reserve<Glimpse>(&replica->answer, few->count)};
    launch_over(peek_kernel, task.count, task);
    Glimpse *glimpses = downloaded(task.glimpses, task.count);
    for (size_t s = 0; s < task.count; s++) {
        for (int k = 0; k < 3; k++) {
            few->position[k][s] = glimpses[s].position[k];
            few->acceleration[k][s] = glimpses[s].acceleration[k];
        }
        few->mass[s] = glimpses[s].mass;
        few->type[s] = glimpses[s].type;
    }
    free(glimpses);
}
