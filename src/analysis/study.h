/* A scaling study: the jobs.csv of several runs, reduced to a point for each size of problem and of job. */
#pragma once

#include <stddef.h>

#include "core/error.h"
#include "core/timers.h"

typedef enum {
    FIGURE_BODIES,
    FIGURE_NODES,
    FIGURE_RANKS,
    FIGURE_THREADS,
    FIGURE_REPEATS,
    FIGURE_SECONDS, /* this and those from FIGURE_PHASES on are for one longest step */
    FIGURE_SPREAD,  /* of the repeats' times: the range over the median */
    FIGURE_SPEEDUP, /* in bodies a second, over those of the first point */
    FIGURE_EFFICIENCY,
    FIGURE_IMBALANCE,
    FIGURE_PEAK_MEMORY, /* of the largest rank, in bytes */
    FIGURE_NODE_HOURS,  /* of all its repeats, start-up included */
    FIGURE_BYTES,       /* that the mean rank sends, and gets from collectives */
    FIGURE_PHASES,
    FIGURE_COUNT = FIGURE_PHASES + PHASE_COUNT
} Figure;

/* As a column of a table. */
const char *figure_name(Figure figure);

typedef struct {
    double figures[FIGURE_COUNT];
} StudyPoint;

/* Starts as zeros. The owner frees the points. */
typedef struct {
    StudyPoint *points;
    size_t count, capacity;
} Study;

/* Adds a point for each job of the run in this folder, or else of the runs in its folders. */
bool study_add(Study *study, const char *folder, Error *error);

/* Sorts the points by cores, replaces repeats by the one of median time, and compares each with the first. */
void study_reduce(Study *study);
