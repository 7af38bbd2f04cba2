/* How many bodies there are of each type. */
#pragma once

#include "core/bodies.h"

void count_types(const Bodies *bodies, uint64_t counts[TYPE_COUNT]);

/* Their sum, or UINT64_MAX if that overflows. */
uint64_t counts_total(const uint64_t counts[TYPE_COUNT]);
