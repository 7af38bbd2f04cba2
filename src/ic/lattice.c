/* With the overdensity delta = laplace(phi) and the second-order source laplace(phi2), the body from q is at
 * q - D1 grad(phi) + D2 grad(phi2). Each rank makes the bodies of its own planes of the mesh. */
#include "ic/lattice.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/random.h"
#include "cosmology/friedmann.h"
#include "pm/mesh.h"

enum { NO_AXIS = 3 };

typedef struct {
    Mesh *source; /* the modes of delta, and later of the second-order source */
    Mesh *work;
    Bodies *bodies; /* in the order of the mesh's cells */
} Lattice;

static double box_in_mpc(const SnapshotHeader *header)
{
    return header->box_size * header->units.length / (1e3 * CGS_KILOPARSEC);
}

/* Along one axis. The Nyquist wave is left out, since it has no gradient on the lattice. */
static size_t most_waves(size_t side) { return (side - 1) / 2; }

bool lattice_spectrum(Spectrum *spectrum, const Parameters *parameters, const SnapshotHeader *header,
                      Error *error)
{
    const Expansion expansion =
        friedmann_expansion(header->omega_matter, header->omega_lambda, header->units);
    const double least = 2 * M_PI / box_in_mpc(header);
    return spectrum_create(spectrum, parameters, &expansion, least,
                           least * sqrt(3) * (double)most_waves(parameters->field.lattice), error);
}

/* Of unit variance, and the conjugate of the opposite wave's. */
static double complex noise_of(const Parameters *parameters, const int64_t waves[3])
{
    const int64_t sign = (waves[2] ? waves[2] : waves[1] ? waves[1] : waves[0]) > 0 ? 1 : -1;
    uint64_t key = random_bits(parameters->seed);
    for (int k = 0; k < 3; k++)
        key = random_bits(key + (uint64_t)(sign * waves[k]));
    const double size =
        parameters->field.amplitudes == AMPLITUDES_FIXED ? 1 : sqrt(-log(random_fraction(key)));
    return size * cexp(2 * M_PI * I * (double)sign * random_fraction(key + 1));
}

static bool is_kept(const Mesh *mesh, const int64_t waves[3])
{
    const int64_t most = (int64_t)most_waves(mesh->side);
    return llabs(waves[0]) <= most && llabs(waves[1]) <= most && waves[2] <= most &&
           (waves[0] || waves[1] || waves[2]);
}

static int64_t square_of(const int64_t waves[3])
{
    return waves[0] * waves[0] + waves[1] * waves[1] + waves[2] * waves[2];
}

/* At a = 1. */
static void draw_overdensity(Mesh *mesh, const Parameters *parameters, const Spectrum *spectrum, double box)
{
    const size_t squares = 3 * most_waves(mesh->side) * most_waves(mesh->side) + 1;
    double *size = memory_allocate(squares, sizeof *size);
#pragma omp parallel for
    for (size_t square = 1; square < squares; square++)
        size[square] = sqrt(spectrum_at(spectrum, 2 * M_PI / box * sqrt((double)square)) / pow(box, 3));
#pragma omp parallel for collapse(2)
    for (size_t y = mesh->slab.first; y < mesh->slab.end; y++)
        for (size_t x = 0; x < mesh->side; x++)
            for (size_t z = 0; z < mesh->modes; z++) {
                const int64_t waves[3] = {mesh_waves(mesh, x), mesh_waves(mesh, y), (int64_t)z};
                mesh_modes(mesh, x, y)[z] =
                    is_kept(mesh, waves)
                        ? (float complex)(size[square_of(waves)] * noise_of(parameters, waves))
                        : 0;
            }
    free(size);
}

/* Fills the work mesh with the derivative, along one axis or two, of the source's potential. The unit of
 * length is the box over 2 pi. */
static void differentiate(const Lattice *lattice, int axis, int second_axis)
{
    const Mesh *mesh = lattice->source;
#pragma omp parallel for collapse(2)
    for (size_t y = mesh->slab.first; y < mesh->slab.end; y++)
        for (size_t x = 0; x < mesh->side; x++)
            for (size_t z = 0; z < mesh->modes; z++) {
                const int64_t waves[4] = {mesh_waves(mesh, x), mesh_waves(mesh, y),
                                          (int64_t)z, [NO_AXIS] = 1};
                const float factor = is_kept(mesh, waves)
                                         ? (float)(waves[axis] * waves[second_axis]) / (float)square_of(waves)
                                         : 0;
                const float complex mode = factor * mesh_modes(mesh, x, y)[z];
                mesh_modes(lattice->work, x, y)[z] =
                    second_axis == NO_AXIS ? cimagf(mode) - crealf(mode) * I : mode;
            }
    mesh_backward(lattice->work);
}

/* Bodies row * side and onwards. */
static float *cells_of_row(const Mesh *mesh, size_t row)
{
    return mesh_cells(mesh, mesh->slab.first + row / mesh->side, row % mesh->side);
}

static void place_bodies(Lattice *lattice, const SnapshotHeader *header)
{
    const size_t side = lattice->work->side;
    const Span slab = lattice->work->slab;
    const double spacing = header->box_size / (double)side,
                 mass = header->omega_matter * units_critical_density(header->units) * pow(spacing, 3);
    Bodies *bodies = lattice->bodies = bodies_create((slab.end - slab.first) * side * side);
#pragma omp parallel for
    for (size_t i = 0; i < bodies->count; i++) {
        const size_t number = slab.first * side * side + i,
                     site[3] = {number / side / side, number / side % side, number % side};
        for (int k = 0; k < 3; k++) {
            bodies->position[k][i] = spacing * (double)site[k];
            bodies->velocity[k][i] = 0;
        }
        bodies->mass[i] = mass;
        bodies->id[i] = number + 1;
        bodies->type[i] = 1;
    }
}

/* By `length` times the gradient of the source's potential, and with `rate` times that as velocity. */
static void displace(const Lattice *lattice, double length, double rate)
{
    const Bodies *bodies = lattice->bodies;
    const size_t side = lattice->work->side;
    for (int k = 0; k < 3; k++) {
        differentiate(lattice, k, NO_AXIS);
#pragma omp parallel for
        for (size_t row = 0; row < bodies->count / side; row++) {
            const float *gradient = cells_of_row(lattice->work, row);
            for (size_t z = 0; z < side; z++) {
                bodies->position[k][row * side + z] += length * gradient[z];
                bodies->velocity[k][row * side + z] += rate * length * gradient[z];
            }
        }
    }
}

/* It is half the squared trace of phi's second derivatives, less half the sum of their squares. The bodies'
 * results hold both meanwhile. */
static void make_second_order_source(const Lattice *lattice)
{
    const size_t side = lattice->work->side, count = lattice->bodies->count;
    double *trace = memset(lattice->bodies->potential, 0, count * sizeof *trace),
           *squares = memset(lattice->bodies->acceleration[0], 0, count * sizeof *squares);
    for (int j = 0; j < 3; j++)
        for (int k = j; k < 3; k++) {
            differentiate(lattice, j, k);
#pragma omp parallel for
            for (size_t row = 0; row < count / side; row++) {
                const float *derivative = cells_of_row(lattice->work, row);
                for (size_t z = 0; z < side; z++) {
                    trace[row * side + z] += j == k ? derivative[z] : 0;
                    squares[row * side + z] += (j == k ? 1.0 : 2.0) * derivative[z] * derivative[z];
                }
            }
        }
    const double scale = 0.5 / pow((double)side, 3);
#pragma omp parallel for
    for (size_t row = 0; row < count / side; row++) {
        float *source = cells_of_row(lattice->source, row);
        for (size_t z = 0, i = row * side; z < side; z++, i++)
            source[z] = (float)(scale * (trace[i] * trace[i] - squares[i]));
    }
    mesh_forward(lattice->source);
}

Bodies *lattice_generate(const Parameters *parameters, const SnapshotHeader *header, const Spectrum *spectrum)
{
    const Expansion expansion =
        friedmann_expansion(header->omega_matter, header->omega_lambda, header->units);
    const Growth growth = friedmann_growth(&expansion, header->time);
    const double today = friedmann_growth(&expansion, 1).factor[0], unit = header->box_size / (2 * M_PI),
                 speed = sqrt(header->time) * expansion_hubble(&expansion, header->time);
    Lattice lattice = {mesh_create(parameters->field.lattice), mesh_create(parameters->field.lattice), NULL};
    place_bodies(&lattice, header);
    draw_overdensity(lattice.source, parameters, spectrum, box_in_mpc(header));
    displace(&lattice, -unit * growth.factor[0] / today, speed * growth.rate[0]);
    if (parameters->field.order == 2) {
        make_second_order_source(&lattice);
        displace(&lattice, unit * growth.factor[1] / (today * today), speed * growth.rate[1]);
    }
    mesh_destroy(lattice.source);
    mesh_destroy(lattice.work);
    return lattice.bodies;
}
