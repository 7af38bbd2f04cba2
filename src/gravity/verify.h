#pragma once

#include "gravity/direct.h"

/* Collective. Compares a GPU's exact sums, and the results that it gave for all bodies, with exact sums on
 * the CPU. Its exact sums are trusted from then on.
 * Results that hold a mesh's error are left to the usual checks. */
bool verify_gpu(const Direct *direct, Solver solver, bool meshed, Error *error);
