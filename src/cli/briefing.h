#pragma once

#include "ic/plan.h"

/* Says what to expect of the galaxies: their sizes and crossing times, their encounter, and the memory of a
 * run. */
void say_briefing(const Plan *plan, Units units);
