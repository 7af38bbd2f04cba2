/* One evaluation by the tree solvers over all ranks, at a given tolerance. Every function is collective. */
#pragma once

#include "core/ledger.h"
#include "core/timers.h"
#include "gravity/mesh_forces.h"
#include "gravity/residence.h"
#include "mpi/essential.h"
#include "mpi/loans.h"
#include "mpi/orb.h"
#include "tree/kdheap.h"

typedef struct TreeSteps TreeSteps;

typedef struct {
    const GravitySettings *settings;
    const Kernels *kernels;
    Bodies *bodies;
    Timers *timers;
    KdHeap *heap;
    Residence *residence;

    const TreeSteps *steps;
    Method method;
    MeshForces mesh;
    Orb orb;
    Box bounds;
    Sinks sinks;    /* on a GPU, only their count and, once fetched, their index */
    Loans loans;    /* of the latest walk */
    int even_level; /* as in Orb, while the domains are new; else 0 */
    int level;      /* of the sinks */
    double total_mass;
    double pull_per_mass;          /* in a periodic box, ScaleRule.pull over the total mass */
    double strictness[TYPE_COUNT]; /* multiplies the force scales of each type */
    double interactions;           /* of this rank, in the latest walk */
    double overhead;               /* its exchange with other ranks, priced as interactions */
    bool lends;                    /* sinks to other ranks */
    bool is_part;                  /* of a larger system, whose domains it keeps */

    /* Columns, as in Sinks. */
    Coarse *force_scale;
    float *cost;
} TreeForces;

/* The caller has filled in the first group of members, and the method but for its units. */
void tree_forces_start(TreeForces *tree);
void tree_forces_stop(TreeForces *tree);

/* New trees, in new domains if asked. */
bool tree_forces_rebuild(TreeForces *tree, bool new_domains, Error *error);

/* In the place of that, for trees that are kept. */
bool tree_forces_keep(TreeForces *tree, Error *error);

/* A part of a system has the whole's split, but only the short range. */
static inline bool tree_forces_has_mesh(const TreeForces *tree) { return tree->mesh.side && !tree->is_part; }

/* Renews the mesh's share, after either of those. */
void tree_forces_long_range(TreeForces *tree);

/* Fits the nodes to the bodies' present positions, and selects the sinks. */
void tree_forces_prepare(TreeForces *tree, int level);

/* Fills the sinks' results, with the mesh's latest share. */
void tree_forces_walk(TreeForces *tree);

/* Adds the mesh's share to the sinks' results, so many times. Not collective. */
void tree_forces_add_mesh(TreeForces *tree, double times);

void tree_forces_list_state(TreeForces *tree, Ledger *ledger);
