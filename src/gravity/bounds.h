/* Where the bodies are. */
#pragma once

#include <math.h>

#include "gravity/residence.h"
#include "mpi/orb.h"

/* Collective. Of all ranks' bodies. It is infinite if any position is not finite. */
Box bounding_box(const Residence *residence);

static inline double box_extent(const Box *box)
{
    return fmax(box->high[0] - box->low[0], fmax(box->high[1] - box->low[1], box->high[2] - box->low[2]));
}

/* Brings every finite coordinate into [0, side), by whole periods. */
void wrap_bodies(const Bodies *bodies, double side);
