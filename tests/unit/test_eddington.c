#include <math.h>

#include "ic/eddington.h"
#include "suite.h"

/* Hernquist (1990), equation 17, for G = M = a = 1. */
static double hernquist_distribution(double energy)
{
    const double q = sqrt(energy), rest = 1 - energy;
    return (3 * asin(q) + q * sqrt(rest) * (1 - 2 * energy) * (8 * energy * energy - 8 * energy - 3)) /
           (8 * sqrt(2) * pow(M_PI, 3) * pow(rest, 2.5));
}

START_TEST(inversion_finds_the_closed_form)
{
    const Profile profile = hernquist_profile(1, 1);
    Sphere sphere;
    eddington_invert(&profile, &(MassModel){{profile}, 1}, &sphere);
    for (int node = 0; node < SPHERE_NODES; node++) {
        const double r = sphere.radius[node];
        if (r < 1e-4 || r > 2000)
            continue;
        ck_assert_double_eq_tol(sphere.depth[node] * (1 + r), 1, 1e-7);
        ck_assert_double_eq_tol(sphere.distribution[node] / (2 * M_PI) / hernquist_distribution(1 / (1 + r)),
                                1, 2e-3);
    }
}
END_TEST

/* 4 pi times the integral of f sqrt(2 (depth - E)) dE. */
static double density_of(const Sphere *sphere, int node)
{
    double sum = 0;
    for (int n = node; n < SPHERE_NODES - 1; n++)
        sum += (sphere->distribution[n] + sphere->distribution[n + 1]) / 2 *
               (pow(sphere->depth[node] - sphere->depth[n + 1], 1.5) -
                pow(sphere->depth[node] - sphere->depth[n], 1.5));
    return 4 * M_PI * sqrt(2) * 2 / 3 * sum;
}

static void assert_density_returns(const Profile *profile, const MassModel *galaxy)
{
    Sphere sphere;
    eddington_invert(profile, galaxy, &sphere);
    for (int node = 0; node < SPHERE_NODES; node++)
        if (sphere.mass[node] > 1e-6 && sphere.mass[node] < 0.999)
            ck_assert_double_eq_tol(density_of(&sphere, node) /
                                        profile->density(profile, sphere.radius[node] / profile->radius),
                                    1, 0.01);
}

/* It would not if the function had been negative anywhere. */
START_TEST(a_tapered_halo_gets_its_density_back)
{
    static const double concentrations[] = {1, 3, 10, 100};
    const Profile halo = nfw_profile(1, 1, concentrations[_i]);
    assert_density_returns(&halo, &(MassModel){{halo}, 1});
}
END_TEST

START_TEST(each_sphere_of_a_disc_galaxy_gets_its_density_back)
{
    const MassModel galaxy = {{nfw_profile(0.94, 6, 10), hernquist_profile(0.01, 0.2),
                               point_profile(1e-4, 0.02), disc_profile(0.05, 1, 0.2)},
                              4};
    assert_density_returns(&galaxy.profiles[_i], &galaxy);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, inversion_finds_the_closed_form);
    tcase_add_loop_test(tests, a_tapered_halo_gets_its_density_back, 0, 4);
    tcase_add_loop_test(tests, each_sphere_of_a_disc_galaxy_gets_its_density_back, 0, 2);
}
