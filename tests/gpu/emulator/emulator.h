/* What the emulator's two halves share. Tests set it up through the environment:
 *
 *   EMULATED_LANES    forward, reverse or random: the order of lanes, warps and blocks. By default each
 *                     launch takes the next of these.
 *   EMULATED_RESIDENT how many blocks run at once; 4, which is fewer than a walk has
 *   EMULATED_DEVICES  how many there are; 1
 *   EMULATED_BYTES    the memory of each; unlimited
 *   EMULATED_TRACE    1 lists on stderr the size of each copy between host and device
 *   EMULATED_FAULT    driver: it does not match the kernel's module
 *                     image: the build has no code for the device
 *                     second: the second device does not work
 *                     launch: the tenth kernel fails
 *                     roots, double_roots: inverse square roots are wrong in that precision */
#pragma once

#include <cuda_runtime.h>

/* What new memory holds: not a number as a float or a double, and far out of range as an index. */
enum { POISON = 0xff };

const char *emulator_setting(const char *name);
size_t number_setting(const char *name, size_t otherwise);

void run_blocks(const EmulatedLaunch *launch);
