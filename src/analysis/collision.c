#include "analysis/collision.h"

#include <inttypes.h>
#include <math.h>

#include "mpi/comm.h"

/* Of the energy, or of a tenth of its parts where they nearly cancel. */
#define LEAP 0.5

bool collision_check(const Bodies *bodies, const Conserved *before, const Conserved *now, Error *error)
{
    const double scale =
        fmax(fabs((double)before->energy), 0.1 * (before->kinetic + fabs(before->potential)));
    const double leap = (double)(now->energy - before->energy);
    if (scale == 0 || fabs(leap) <= LEAP * scale)
        return true;
    double greatest = -1;
    uint64_t id = 0;
    for (size_t i = 0; i < bodies->count; i++) {
        double violence = fabs(bodies->potential[i]);
        for (int k = 0; k < 3; k++)
            violence += pow(bodies->velocity[k][i] - now->momentum[k] / now->mass, 2);
        if (bodies->mass[i] * violence > greatest) {
            greatest = bodies->mass[i] * violence;
            id = bodies->id[i];
        }
    }
    return error_failure(error,
                         "body %" PRIu64
                         " collided with another, and the energy leapt from %.3g to %.3g; give them a "
                         "gravity.softening, or use an embedded method with time.adaptive = yes",
                         comm_id_of_greatest(greatest, id), (double)before->energy, (double)now->energy);
}
