/* Bodies in, forces on the active ones out. A Gravity lasts as long as its bodies, because each evaluation
 * starts from the last one's domains, trees, accelerations and tolerance. Every function is collective. */
#pragma once

#include "core/bodies.h"
#include "core/error.h"
#include "core/ledger.h"
#include "core/settings.h"
#include "core/timers.h"
#include "gravity/residence.h"

typedef struct Gravity Gravity;

/* Where there is a mesh, it supplies the long range and the trees the short one. Without a mesh, and in the
 * part of a system, all that is computed counts as the short range. */
typedef enum { RANGE_BOTH, RANGE_SHORT, RANGE_LONG } GravityRange;

typedef struct {
    /* Bodies of this level and above are active. The first request has 0: all of them. */
    int level;

    /* Keep the bodies where they are in memory, and the trees' leaves as they are. Forces are as accurate,
     * but grow dearer as the bodies move. Otherwise bodies may change order and rank and, unless
     * `keep_domains`, are wrapped into a periodic box. */
    bool refit;

    /* Without `refit`: build new trees, but keep the bodies on their ranks. */
    bool keep_domains;

    /* The caller has not changed the bodies since the last request, and calls gravity_fetch before it reads
     * them or the state's list of active ones. They may then stay on a GPU. */
    bool resident;

    /* The first request has both. The long range alone neither moves nor reorders the bodies. */
    GravityRange range;
} GravityRequest;

/* Relative errors against exact sums, for the worst particle type. */
typedef struct {
    double p99, worst;
    /* The mean of the largest 3%, which is near the 99th percentile but steadier in a small sample,
     * with a margin for how much it may change before the next check. */
    double tail;
    size_t sample;
} ForceError;

typedef struct {
    const char *solver, *vectors;
    const char *device;   /* "cpu" or "gpu" */
    const char *hardware; /* the name of this rank's GPU, or else the vectors */
    uint64_t checks;      /* how often the error has been measured */
    ForceError error;     /* at the latest check, after any correction */
    double tolerance;     /* that the checks have arrived at; 0 where nothing is corrected */

    /* Cells a side, and the r_s of the short range's erfc(r / 2 r_s) / r; both are 0 without a mesh.
     * A request for the short range alone never changes them. */
    uint64_t mesh;
    double split_scale;

    /* The active bodies of the latest request on this rank, and their interactions, counted in body pairs. */
    const uint32_t *active;
    size_t active_count;
    double interactions;
    double load; /* with what those bodies cost in sifting their sources, and the exchange */
} GravityState;

/* Returns NULL on an error. */
Gravity *gravity_create(const GravitySettings *settings, Bodies *bodies, Timers *timers, Error *error);

/* The solver that gravity_create will use for this many bodies. Not collective. */
Solver gravity_solver_for(const GravitySettings *settings, uint64_t bodies);

/* What the mesh adds to the memory of so many bodies, over all ranks; 0 without one. Not collective. */
double gravity_mesh_bytes(const GravitySettings *settings, uint64_t bodies);

/* The gravity among `part` alone, whose body i is a copy of the whole's body origin[i].
 * It takes over the whole's tolerance, and its bodies stay on their ranks. */
Gravity *gravity_create_part(const Gravity *whole, Bodies *part, const uint32_t *origin);

void gravity_destroy(Gravity *gravity);

/* Fills the acceleration and potential of the active bodies, the background's included.
 * Those of the others are undefined. */
bool gravity_compute(Gravity *gravity, GravityRequest request, Error *error);

/* The mesh's share of the acceleration, at the latest request that had the long range: `unit` times three
 * columns of the bodies, which are NULL without a mesh. Ask afresh after each request. Not collective. */
typedef struct {
    const float *acceleration[3];
    double unit;
} LongRange;

LongRange gravity_long_range(const Gravity *gravity);

/* The next request must not be a refit. No length may exceed the longest that the Gravity was created with.
 * A checkpoint does not hold them, so set them again before gravity_resume. Not collective. */
void gravity_set_softening(Gravity *gravity, const double softening[TYPE_COUNT]);

/* Lets the host read bodies that are resident on a GPU. It changes no later result. Not collective. */
void gravity_fetch(Gravity *gravity);

/* Lets the host change them too. Not collective. */
void gravity_release(Gravity *gravity);

/* Makes the bodies resident, with their velocities and results, if the GPU can take leapfrog steps with them.
 * Returns whether it can, which is the same on every rank. Not collective. */
bool gravity_settle(Gravity *gravity);

/* The bodies' place on the GPU, for a leapfrog that is about to change them; NULL unless they are settled. */
Residence *gravity_residence(Gravity *gravity);

/* To be called afresh for each checkpoint. It fetches the bodies. */
void gravity_list_state(Gravity *gravity, Ledger *ledger);

/* Takes the place of the latest request, for a new Gravity whose ledger and columns have been read back.
 * With `same_ranks`, each rank has its bodies in their old order, with their results.
 * Above level 0 it stands for a request of the short range. */
bool gravity_resume(Gravity *gravity, int level, bool same_ranks, Error *error);

/* Not collective. */
const GravityState *gravity_state(const Gravity *gravity);

typedef struct {
    double total;
    double priced;    /* the sum of the loads */
    double imbalance; /* the largest priced count of a rank, over the mean */
} Interactions;

Interactions gravity_interactions(const Gravity *gravity);
