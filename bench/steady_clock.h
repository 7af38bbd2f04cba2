#pragma once

#include <stdbool.h>

/* While the clock is held, the simulated ranks are charged no time. */
void steady_clock_hold(bool hold);
