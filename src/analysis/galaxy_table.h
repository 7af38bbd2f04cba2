/* A run's galaxies.csv: after the time, the columns NAME_x to NAME_vz, NAME_r10 and the like, and
 * NAME_bound_mass for each galaxy, and then FIRST_SECOND_separation for pairs of them. Both functions are
 * collective. */
#pragma once

#include "gravity/residence.h"
#include "io/snapshot.h"
#include "io/table.h"

typedef struct {
    Table table;
    size_t galaxies; /* 0 if there is no table */
    NumberList fractions;
} GalaxyTable;

bool galaxy_table_open(GalaxyTable *table, const Parameters *parameters, const SnapshotHeader *header,
                       Error *error);

/* If the bodies are `settled` on a GPU, they are measured there. */
bool galaxy_table_append(const GalaxyTable *table, const Snapshot *snapshot, const Residence *settled,
                         Error *error);
