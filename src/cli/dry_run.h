#pragma once

#include "core/parameters.h"

/* Collective. Prints the memory and the disk that a run will need, without making or reading its bodies. */
bool dry_run(Parameters *parameters, Error *error);
