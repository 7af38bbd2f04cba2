#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/origin.h"
#include "cli/say.h"
#include "mpi/comm.h"

/* Of one column, over all ranks. */
typedef struct {
    double mean, low, high;
} Spread;

/* The mean is weighted by mass, or is plain if no body has any. */
static Spread spread_of(const double *values, const Bodies *bodies, double total_mass, uint64_t total)
{
    Spread spread = {0, INFINITY, -INFINITY};
    for (size_t i = 0; i < bodies->count; i++) {
        spread.mean += values[i] * (total_mass > 0 ? bodies->mass[i] : 1);
        spread.low = values[i] < spread.low ? values[i] : spread.low;
        spread.high = values[i] > spread.high ? values[i] : spread.high;
    }
    comm_sum(&spread.mean, 1);
    comm_min(&spread.low, 1);
    comm_max(&spread.high, 1);
    spread.mean /= total_mass > 0 ? total_mass : (double)total;
    return spread;
}

typedef struct {
    uint64_t total;
    double mass, type_mass[TYPE_COUNT], kinetic;
    Spread position[3], velocity[3];
} Summary;

static Summary summarise(const Bodies *bodies)
{
    Summary summary = {.total = comm_total(bodies->count)};
    for (size_t i = 0; i < bodies->count; i++) {
        summary.type_mass[bodies->type[i]] += bodies->mass[i];
        for (int k = 0; k < 3; k++)
            summary.kinetic += 0.5 * bodies->mass[i] * bodies->velocity[k][i] * bodies->velocity[k][i];
    }
    comm_sum(summary.type_mass, TYPE_COUNT);
    comm_sum(&summary.kinetic, 1);
    for (int type = 0; type < TYPE_COUNT; type++)
        summary.mass += summary.type_mass[type];
    for (int k = 0; k < 3; k++) {
        summary.position[k] = spread_of(bodies->position[k], bodies, summary.mass, summary.total);
        summary.velocity[k] = spread_of(bodies->velocity[k], bodies, summary.mass, summary.total);
    }
    return summary;
}

static void print_header(const SnapshotHeader *header, const SnapshotSource *source)
{
    char *units = units_describe(header->units, header->comoving);
    printf("format          %s\nfiles           %" PRIu64 "\n", source->format, source->files);
    printf("units           %s\ntime            %.10g\n", units, header->time);
    free(units);
    if (header->box_size > 0)
        printf("box             %.10g\n", header->box_size);
    if (header->comoving)
        printf("redshift        %.6g\ncosmology       omega_matter %.6g, omega_lambda %.6g, h %.6g\n",
               header->redshift, header->omega_matter, header->omega_lambda, header->hubble);
}

static void print_summary(const Summary *summary, const SnapshotHeader *header, const SnapshotSource *source)
{
    printf("bodies          %" PRIu64 "\nmass            %.8g\n", summary->total, summary->mass);
    for (int type = 0; type < TYPE_COUNT; type++)
        if (source->counts[type])
            printf("type %d          %" PRIu64 " bodies, mass %.8g\n", type, source->counts[type],
                   summary->type_mass[type]);
    if (header->comoving && header->box_size > 0 && units_known(header->units))
        printf("mean density    %.6g of the critical one\n",
               summary->mass / (units_critical_density(header->units) * pow(header->box_size, 3)));
    const Spread *x = summary->position, *v = summary->velocity;
    printf("centre of mass  %.6g, %.6g, %.6g\n", x[0].mean, x[1].mean, x[2].mean);
    printf("its velocity    %.6g, %.6g, %.6g\n", v[0].mean, v[1].mean, v[2].mean);
    for (int k = 0; k < 3; k++)
        printf("%c               %.6g to %.6g\n", "xyz"[k], x[k].low, x[k].high);
    printf("kinetic energy  %.8g\n", summary->kinetic);
}

bool command_info(const Arguments *arguments, Error *error)
{
    Snapshot snapshot;
    SnapshotSource source;
    if (!origin_load(arguments->parameters, STORED_BYTES_PER_BODY, &snapshot, &source, error))
        return false;
    const Summary summary = summarise(snapshot.bodies);
    say("Read %" PRIu64 " bodies in %.3g s", summary.total, source.seconds);
    if (comm_rank() == 0) {
        print_header(&snapshot.header, &source);
        print_summary(&summary, &snapshot.header, &source);
    }
    bodies_destroy(snapshot.bodies);
    return true;
}
