/* Where the bodies are. */
#pragma once

#include "gravity/residence.h"
#include "mpi/orb.h"

/* Collective. Of all ranks' bodies. It is infinite if any position is not finite. */
Box bounding_box(const Residence *residence);

/* Brings every finite coordinate into [0, side), by whole periods. */
void wrap_bodies(const Bodies *bodies, double side);
