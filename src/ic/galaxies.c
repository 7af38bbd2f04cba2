#include "ic/galaxies.h"

#include <stdlib.h>
#include <string.h>

#include "core/spans.h"
#include "core/vector.h"
#include "mpi/comm.h"
#include "mpi/exact_mean.h"

/* A sample's centre of mass is off by whatever its few farthest bodies happen to add. Those take most of the
 * correction, so that the dense centre also stays where it should be. */
static void centre(const Component *component, Bodies *bodies, Span span)
{
    double *share = bodies->potential;
    const double far = 3 * component->half_mass_radius;
#pragma omp parallel for
    for (size_t i = span.first; i < span.end; i++) {
        const double x[3] = {bodies->position[0][i], bodies->position[1][i], bodies->position[2][i]};
        share[i] = component->bodies > 1 ? 1 + vector_dot(x, x) / (far * far) : 1;
    }
    const double mean_share = exact_mean(share, NULL, span);
    for (int k = 0; k < 3; k++) {
        const double offset = exact_mean(bodies->position[k], NULL, span) / mean_share;
        const double drift = exact_mean(bodies->velocity[k], NULL, span);
#pragma omp parallel for
        for (size_t i = span.first; i < span.end; i++) {
            bodies->position[k][i] -= offset * share[i];
            bodies->velocity[k][i] -= drift;
        }
    }
}

/* Fills `span` of the bodies, in the model's units. The first of them has the key `key`. */
static void draw_component(const Component *component, double mass, uint64_t key, Bodies *bodies, Span span)
{
#pragma omp parallel for
    for (size_t i = span.first; i < span.end; i++) {
        const PhasePoint point = component->draw(component->tables, &(Draws){key + (i - span.first)});
        for (int k = 0; k < 3; k++) {
            bodies->position[k][i] = point.position[k];
            bodies->velocity[k][i] = point.velocity[k];
        }
        bodies->mass[i] = mass * component->mass / (double)component->bodies;
        bodies->type[i] = component->type;
    }
    centre(component, bodies, span);
}

/* Scales three columns, tilts their z axis as the section says, and moves their origin. */
static void transform(double *const *columns, Span span, const Galaxy *section, double scale,
                      const double *origin)
{
    const double tilt = radians(section->inclination), lean = radians(section->azimuth);
    const double turn[3][3] = {{cos(tilt) * cos(lean), -sin(lean), sin(tilt) * cos(lean)},
                               {cos(tilt) * sin(lean), cos(lean), sin(tilt) * sin(lean)},
                               {-sin(tilt), 0, cos(tilt)}};
#pragma omp parallel for
    for (size_t i = span.first; i < span.end; i++) {
        const double own[3] = {columns[0][i], columns[1][i], columns[2][i]};
        for (int k = 0; k < 3; k++)
            columns[k][i] = origin[k] + scale * vector_dot(turn[k], own);
    }
}

typedef struct {
    Bodies *bodies;
    Span share;       /* this rank's, of all the bodies that are drawn */
    uint64_t drawn;   /* so far, by all ranks */
    size_t filled;    /* so far, on this rank */
    uint64_t last_id; /* so far, of all ranks */
} Assembly;

static void draw_galaxy(const GalaxyPlan *galaxy, uint64_t key, Assembly *assembly)
{
    for (size_t c = 0; c < galaxy->model.count; c++) {
        const Component *component = &galaxy->model.components[c];
        const Span mine =
            span_within(assembly->share, (Span){assembly->drawn, assembly->drawn + component->bodies});
        const Span span = {assembly->filled, assembly->filled + span_length(mine)};
        for (size_t i = 0; i < span_length(mine); i++)
            assembly->bodies->id[span.first + i] = assembly->last_id + mine.first + i + 1;
        draw_component(component, galaxy->mass, key + mine.first, assembly->bodies, span);
        key += component->bodies;
        assembly->drawn += component->bodies;
        assembly->last_id += component->bodies;
        assembly->filled = span.end;
    }
}

/* IDs keep their spacing, so that bodies can be traced to the file, unless they are too large to follow each
 * other safely; then they count the bodies in the order of the file. */
static void renumber(Bodies *bodies, uint64_t *last_id)
{
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < bodies->count; i++) {
        least = fmin(least, (double)bodies->id[i]);
        most = fmax(most, (double)bodies->id[i]);
    }
    comm_min(&least, 1);
    comm_max(&most, 1);
    uint64_t before = bodies->count;
    comm_counts_before(&before, 1);
    const bool spaced = most < 0x1p53;
    for (size_t i = 0; i < bodies->count; i++)
        bodies->id[i] = *last_id + 1 + (spaced ? bodies->id[i] - (uint64_t)least : before + i);
    *last_id += spaced ? (uint64_t)(most - least) + 1 : comm_total(bodies->count);
}

static void copy_galaxy(GalaxyPlan *galaxy, Assembly *assembly)
{
    Bodies *from = galaxy->from_file;
    renumber(from, &assembly->last_id);
    for (size_t c = 0; c < assembly->bodies->column_count; c++) {
        const Column *column = &assembly->bodies->columns[c];
        memcpy((char *)column_data(column) + assembly->filled * column->size, column_data(&from->columns[c]),
               from->count * column->size);
    }
    assembly->filled += from->count;
    bodies_destroy(from);
    galaxy->from_file = NULL;
}

static Assembly start_assembly(const Plan *plan)
{
    uint64_t drawn = 0, copied = 0;
    for (const GalaxyPlan *galaxy = plan->galaxies; galaxy < plan->galaxies + plan->count; galaxy++) {
        drawn += galaxy->from_file ? 0 : galaxy->bodies;
        copied += galaxy->from_file ? galaxy->from_file->count : 0;
    }
    const Span share = span_share(drawn, (size_t)comm_rank(), (size_t)comm_size());
    return (Assembly){.bodies = bodies_create(span_length(share) + copied), .share = share};
}

Bodies *galaxies_generate(Plan *plan)
{
    Assembly assembly = start_assembly(plan);
    for (size_t g = 0; g < plan->count; g++) {
        GalaxyPlan *galaxy = &plan->galaxies[g];
        const Galaxy *section = galaxy->section;
        const size_t first = assembly.filled;
        double length = 1, speed = 1;
        if (galaxy->from_file) {
            copy_galaxy(galaxy, &assembly);
        } else {
            draw_galaxy(galaxy, random_bits(random_bits(plan->seed) + g), &assembly);
            length = section->radius;
            speed = sqrt(section->virial_ratio * plan->constant * galaxy->mass / length);
        }
        const Span span = {first, assembly.filled};
        transform(assembly.bodies->position, span, section, length, galaxy->position);
        transform(assembly.bodies->velocity, span, section, speed, galaxy->velocity);
        for (size_t i = span.first; i < span.end; i++)
            assembly.bodies->galaxy[i] = (uint16_t)(g + 1);
    }
    return assembly.bodies;
}
