#include "gravity/bounds.h"

#include "core/box.h"
#include "mpi/comm.h"

/* As Gpu.bounds. */
static void host_bounds(const Bodies *bodies, double highest[6])
{
    for (int k = 0; k < 3; k++) {
        const double *position = bodies->position[k];
        double low = INFINITY, high = -INFINITY, poison = 0;
#pragma omp parallel for simd reduction(min : low) reduction(max : high) reduction(+ : poison) if (parallel : bodies->count > THREADS_WORTHWHILE)
        for (size_t i = 0; i < bodies->count; i++) {
            low = position[i] < low ? position[i] : low;
            high = position[i] > high ? position[i] : high;
            poison += position[i] * 0;
        }
        highest[k] = -low;
        highest[3 + k] = poison == 0 ? high : INFINITY;
    }
}

Box bounding_box(const Residence *residence)
{
    double highest[6];
    if (residence->uploaded)
        residence->gpu->bounds(residence->replica, highest);
    else
        host_bounds(residence->bodies, highest);
    comm_max(highest, 6);
    return (Box){{-highest[0], -highest[1], -highest[2]}, {highest[3], highest[4], highest[5]}};
}

void wrap_bodies(const Bodies *bodies, double side)
{
#pragma omp parallel for if (bodies->count > THREADS_WORTHWHILE)
    for (size_t i = 0; i < bodies->count; i++)
        for (int k = 0; k < 3; k++)
            if (!(bodies->position[k][i] >= 0 && bodies->position[k][i] < side))
                bodies->position[k][i] = box_wrap(bodies->position[k][i], side);
}
