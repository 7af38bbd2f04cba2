/* The bodies of the [galaxy.NAME] sections. IDs run from 1, through one galaxy after another, and a galaxy's
 * label is its place among the sections. */
#pragma once

#include "ic/plan.h"

/* Collective. This rank's share of bodies that are the same, bit for bit, on any number of ranks.
 * It uses up the bodies that the plan has from files. */
Bodies *galaxies_generate(Plan *plan);
