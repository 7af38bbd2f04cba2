/* Transforms and mass assignment, also with more ranks than planes.  Ranks: 1 7 */
#include <math.h>

#include "core/random.h"
#include "mpi/comm.h"
#include "pm/patch.h"
#include "suite.h"
#include "tree/kernels.h"

static const size_t sides[] = {4, 5, 12, 15};

static double complex wave(const size_t mode[3], double x, double y, double z, size_t side)
{
    return cexp(-2 * M_PI * I * ((double)mode[0] * x + (double)mode[1] * y + (double)mode[2] * z) /
                (double)side);
}

static float value_at(size_t cell) { return (float)random_fraction(cell) - 0.5F; }

START_TEST(transforms_are_fourier_sums)
{
    const size_t n = sides[_i];
    Mesh *mesh = mesh_create(n);
    for (size_t cell = mesh->slab.first * n * n; cell < mesh->slab.end * n * n; cell++)
        mesh_cells(mesh, cell / n / n, cell / n % n)[cell % n] = value_at(cell);
    mesh_forward(mesh);
    for (size_t y = mesh->slab.first; y < mesh->slab.end; y++) {
        const size_t mode[3] = {random_bits(y) % n, y, y % mesh->modes};
        double complex sum = 0;
        for (size_t cell = 0; cell < n * n * n; cell++) {
            const size_t place[3] = {cell / n / n, cell / n % n, cell % n};
            sum += value_at(cell) * wave(mode, (double)place[0], (double)place[1], (double)place[2], n);
        }
        ck_assert_double_lt(cabs(mesh_modes(mesh, mode[0], y)[mode[2]] - sum), 1e-4);
    }
    mesh_backward(mesh);
    for (size_t cell = mesh->slab.first * n * n; cell < mesh->slab.end * n * n; cell++)
        ck_assert_float_eq_tol(mesh_cells(mesh, cell / n / n, cell / n % n)[cell % n] / (float)(n * n * n),
                               value_at(cell), 1e-6F);
    ck_assert_uint_eq(comm_total(mesh->slab.end - mesh->slab.first), n);
    mesh_destroy(mesh);
}
END_TEST

/* By Cox and de Boor's recursion, about 0. */
static double spline(int order, double x)
{
    if (order == 1)
        return x >= -0.5 && x < 0.5;
    return ((order / 2.0 + x) * spline(order - 1, x + 0.5) + (order / 2.0 - x) * spline(order - 1, x - 0.5)) /
           (order - 1);
}

enum { POINTS = 40, LONGEST_SIDE = 15 };

/* Of a point in every cell along one axis, over all of its images. */
static void fill_weights(const Cloud *cloud, int axis, double position, size_t side, double *weights)
{
    for (size_t cell = 0; cell < side; cell++) {
        const double apart =
            remainder((position - cloud->origin[axis]) / cloud->cell - (double)cell, (double)side);
        weights[cell] = 0;
        for (int image = -2; image <= 2; image++)
            weights[cell] += spline(cloud->order, apart + image * (double)side);
    }
}

/* The points lie in a corner of the mesh, or over many of its periods. The last rank of several has none. */
START_TEST(mass_and_values_follow_the_spline)
{
    const size_t n = sides[_i % 4], holders = comm_size() > 1 ? (size_t)comm_size() - 1 : 1;
    const Span own =
        (size_t)comm_rank() < holders ? span_share(POINTS, (size_t)comm_rank(), holders) : (Span){0, 0};
    double position[3][POINTS], mass[POINTS], weights[POINTS][3][LONGEST_SIDE];
    Cloud cloud = {.count = own.end - own.first,
                   .origin = {0.1, -3, 0},
                   .cell = 0.7,
                   .order = 2 + _i % 7,
                   .vectors = kernels_choose((Vectors)(_i / 4)) ? (Vectors)(_i / 4) : VECTORS_AUTO};
    for (int k = 0; k < 3; k++) {
        cloud.position[k] = position[k] + own.first;
        for (size_t i = 0; i < POINTS; i++) {
            position[k][i] = (random_fraction(3 * i + (size_t)k) - 0.5) * (_i % 3 ? 2 : 90);
            fill_weights(&cloud, k, position[k][i], n, weights[i][k]);
            mass[i] = 1 + (double)i;
        }
    }
    Mesh *mesh = mesh_create(n);
    Patch *patch = patch_create(&cloud, mesh);
    patch_assign(patch, mass + own.first, 0.01, mesh);
    float values[POINTS];
    patch_interpolate(patch, mesh, values + own.first);
    double expected[POINTS] = {0};
    for (size_t cell = 0; cell < n * n * n; cell++) {
        const size_t x = cell / n / n, y = cell / n % n, z = cell % n;
        double density = 0;
        for (size_t i = 0; i < POINTS; i++)
            density += 0.01 * mass[i] * weights[i][0][x] * weights[i][1][y] * weights[i][2][z];
        if (x >= mesh->slab.first && x < mesh->slab.end)
            ck_assert_double_eq_tol(mesh_cells(mesh, x, y)[z], density, 1e-6);
        for (size_t i = 0; i < POINTS; i++)
            expected[i] += density * weights[i][0][x] * weights[i][1][y] * weights[i][2][z];
    }
    for (size_t i = own.first; i < own.end; i++)
        ck_assert_double_eq_tol(values[i], expected[i], 1e-6);
    patch_destroy(patch);
    mesh_destroy(mesh);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, transforms_are_fourier_sums, 0, 4);
    tcase_add_loop_test(tests, mass_and_values_follow_the_spline, 0, 16);
}
