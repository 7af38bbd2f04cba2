/* How much memory may be asked for, in bytes. */
#pragma once

/* By all of the job's processes on this node: its memory, or the limit of their control group. */
double memory_node_limit(void);

/* By this process, beyond what it has mapped already, under `ulimit -v`. */
double memory_process_limit(void);
