/* The bodies of the [galaxy.NAME] sections. IDs run from 1, through one galaxy after another. */
#pragma once

#include "core/parameters.h"

uint64_t galaxies_body_count(const Parameters *parameters);

/* Collective. This rank's share of bodies that are the same, bit for bit, on any number of ranks. */
Bodies *galaxies_generate(const Parameters *parameters, double gravity_constant);

/* The softening length that suits a galaxy. */
double galaxy_softening(const Galaxy *galaxy);
