#pragma once

/* Collective. Says which nodes, ranks, threads, cores and GPUs the job has, and warns if it uses them badly.
 * `gpu` is the name of this rank's, or NULL. */
void say_machine(const char *gpu);
