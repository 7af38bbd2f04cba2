/* What a mesh on the host and its steps need of bodies that stay on the device. */
#include "gpu/replica.cuh"
#include "gpu/warp.cuh"

struct Wrapping {
    Columns bodies;
    double side;
};

static __global__ void wrap_kernel(Wrapping task)
{
    for (const size_t i : own_items(task.bodies.count))
        for (double *position : task.bodies.position)
            position[i] = box_wrap(position[i], task.side);
}

void replica_wrap(Replica *replica, double side)
{
    launch_over(wrap_kernel, replica->columns.count, Wrapping{replica->columns, side});
}

void replica_lend_masses(Replica *replica)
{
    const Columns &bodies = replica->columns;
    for (int k = 0; k < 3; k++)
        copy_to_host(replica->host->position[k], bodies.position[k], bodies.count);
    copy_to_host(replica->host->mass, bodies.mass, bodies.count);
}

void replica_upload_mesh(Replica *replica, float *const *long_range)
{
    for (int k = 0; k < FIELD_SIZE; k++)
        copy_to_device(replica->columns.long_range[k], long_range[k], replica->columns.count);
}

struct MeshShare {
    Columns bodies;
    const uint32_t *sinks;
    size_t count;
    double to_acceleration, to_potential;
};

static __global__ void add_mesh_kernel(MeshShare task)
{
    float *const *mesh = task.bodies.long_range;
    for (const size_t s : own_items(task.count)) {
        const uint32_t i = task.sinks[s];
        const float4 field = task.bodies.field[i];
        task.bodies.field[i] = float4{(float)(field.x + task.to_acceleration * mesh[0][i]),
                                      (float)(field.y + task.to_acceleration * mesh[1][i]),
                                      (float)(field.z + task.to_acceleration * mesh[2][i]),
                                      (float)(field.w + task.to_potential * mesh[POTENTIAL][i])};
    }
}

void replica_add_mesh(Replica *replica, double acceleration_unit, double potential_unit)
{
    launch_over(add_mesh_kernel, replica->sink_count,
                MeshShare{replica->columns, replica->sinks, replica->sink_count,
                          acceleration_unit / replica->acceleration_unit,
                          potential_unit / replica->potential_unit});
}

struct MeshSumming {
    Columns bodies;
    MeshSums *sums; /* by warp */
};

static __global__ void __launch_bounds__(BLOCK_THREADS) mesh_sums_kernel(MeshSumming task)
{
    MeshSums sums = {};
    for (const size_t i : own_items(task.bodies.count))
        add_mesh_sums(&sums, mesh_sums_of(task.bodies.velocity, task.bodies.long_range, i));
    for (double &component : sums.velocity)
        component = warp_sum(component);
    sums.speed2 = warp_sum(sums.speed2);
    sums.pull2 = warp_greatest(sums.pull2);
    if (lane() == 0)
        task.sums[thread_number() / WARP] = sums;
}

MeshSums replica_sum_for_mesh(Replica *replica)
{
    const size_t warps = warps_over(replica->columns.count);
    const MeshSumming task = {replica->columns, reserve<MeshSums>(&replica->answer, warps)};
    launch_over(mesh_sums_kernel, task.bodies.count, task);
    MeshSums *parts = downloaded(task.sums, warps), sums = {};
    for (size_t warp = 0; warp < warps; warp++)
        add_mesh_sums(&sums, parts[warp]);
    free(parts);
    return sums;
}

struct MeshKick {
    Columns bodies;
    double unit, duration[LEVELS];
};

static __global__ void mesh_kick_kernel(MeshKick task)
{
    const Columns &bodies = task.bodies;
    for (const size_t i : own_items(bodies.count))
        for (int k = 0; k < 3; k++)
            bodies.velocity[k][i] += task.unit * bodies.long_range[k][i] * task.duration[bodies.level[i]];
}

void replica_kick_by_mesh(Replica *replica, double unit, const double duration[LEVELS])
{
    MeshKick task = {replica->columns, unit, {}};
    memcpy(task.duration, duration, sizeof task.duration);
    launch_over(mesh_kick_kernel, task.bodies.count, task);
}
