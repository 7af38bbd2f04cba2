/* The clock of a simulated rank. */
#pragma once

#include <stdbool.h>

/* While it is held, the rank is charged no time. */
void simulated_clock_hold(bool hold);
