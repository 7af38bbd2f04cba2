/* The mesh's share of an evaluation by the trees. It is kept in columns, and serves until the next. */
#pragma once

#include "core/ledger.h"
#include "gravity/bounds.h"
#include "gravity/division.h"
#include "pm/long_range.h"
#include "tree/sinks.h"

typedef struct {
    GravitySettings settings; /* as they were at the start, with the longest softening */
    size_t side;              /* 0 where there is no mesh */
    double sharpness;         /* the division aims at the accuracy times this */
    Division division;
    LongRangeMesh *mesh;
    double mesh_scale; /* the split scale that it was made for */

    /* Columns, in units of `unit` and, for the potential, of that times a cell. NULL in a part of a system.
     */
    float *field[LONG_FIELDS];
    double unit;
} MeshForces;

void mesh_forces_start(MeshForces *forces, const GravitySettings *settings, size_t side, Bodies *bodies);
void mesh_forces_stop(MeshForces *forces, Bodies *bodies);

/* Collective. Chooses the division for bodies within these bounds, and fills the columns. */
void mesh_forces_compute(MeshForces *forces, const Bodies *bodies, const Box *bounds, double total_mass);

/* Adds the columns to the results of these bodies, so many times. */
void mesh_forces_add(const MeshForces *forces, const Sinks *sinks, double times);

/* Gives the trees the rest of the present division. */
void mesh_forces_split(const MeshForces *forces, const Box *bounds, Method *method);

/* Makes the next division more exact. Returns false if none can be. */
bool mesh_forces_sharpen(MeshForces *forces);

void mesh_forces_list_state(MeshForces *forces, Ledger *ledger);
