#pragma once

/* Collective. Says which nodes, ranks, threads and cores the job has, and warns if it uses them badly. */
void say_machine(void);
