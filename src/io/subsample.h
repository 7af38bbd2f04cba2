#pragma once

#include "core/bodies.h"

/* Collective. A copy, with their results, of about this fraction of the bodies. IDs and masses alone decide,
 * so they are the same bodies at any time and on any number of ranks. A body heavier than the mean is the
 * more likely to be kept, and each stands in, by its mass, for those left out. */
Bodies *subsample_of(const Bodies *bodies, double fraction);
