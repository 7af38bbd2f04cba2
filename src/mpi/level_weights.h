/* How much the bodies of each step level count when the domains are drawn. */
#pragma once

#include <stdint.h>

enum { WEIGHED_LEVELS = 64 };

/* From the cost of one force on all the bodies of each level, the weight of a unit of that cost. */
void level_weights(const uint64_t cost[WEIGHED_LEVELS], double weights[WEIGHED_LEVELS]);
