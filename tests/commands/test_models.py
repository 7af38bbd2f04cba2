"""Galaxy models, as drawn, against their known profiles and the equations of equilibrium."""

import math

import h5py
import numpy as np
import pytest
from galaxy_tools import NBODY, generate, keys, length, load, mean, part, write_table

BODIES = 200_000
FULL_DISC = dict(model="disc", bulge_mass=0.01, black_hole_mass=1e-4)


def draw(orbis, **values):
    return generate(orbis, NBODY, *keys("galaxy.g", **({"bodies": BODIES} | values)))[0]


def assert_distributed(fractions):
    """Kolmogorov's test, at a level that a right sample misses once in a thousand seeds."""
    even = (np.arange(len(fractions)) + 0.5) / len(fractions)
    assert np.abs(np.sort(fractions) - even).max() < 1.95 / math.sqrt(len(fractions))


@pytest.mark.parametrize(
    "model, within",
    [
        ("plummer", lambda r: (r * r / (1 + r * r)) ** 1.5 / 0.999),
        ("hernquist", lambda r: (r / (1 + r)) ** 2 / 0.999),
        ("uniform", lambda r: r**3),
    ],
)
def test_a_sphere_has_its_profile(orbis, model, within):
    bodies = draw(orbis, model=model, mass=3, radius=2)
    assert bodies.m.sum() == pytest.approx(3, rel=1e-12)
    assert_distributed(within(length(bodies.x) / 2))
    for vectors in bodies.x, bodies.v:
        assert_distributed((1 + vectors[:, 2] / length(vectors)) / 2)
        assert_distributed(np.arctan2(vectors[:, 1], vectors[:, 0]) / (2 * np.pi) + 0.5)


def test_plummer_speeds_follow_its_distribution_function(orbis):
    bodies = draw(orbis, mass=3, radius=2)
    q = length(bodies.v) / np.sqrt(2 * 3 / np.hypot(length(bodies.x), 2))
    grid = np.linspace(0, 1, 10001)
    slower = np.cumsum(grid**2 * (1 - grid**2) ** 3.5)
    assert_distributed(np.interp(q, grid, slower / slower[-1]))
    assert 0.5 * bodies.m @ length(bodies.v) ** 2 == pytest.approx(3 * np.pi / 64 * 3**2 / 2, rel=0.01)


@pytest.mark.parametrize("concentration", [4, 20])
def test_nfw_is_exact_inside_its_taper(orbis, concentration):
    r = length(draw(orbis, model="nfw", concentration=concentration).x)
    inner = np.append(r[r < concentration], concentration)
    within = np.log1p(inner) - inner / (1 + inner)
    assert_distributed(within[:-1] / within[-1])
    assert 0.6 < len(inner) / len(r) < 0.9 and r.max() < 5 * concentration


# The concentrations, log10 of the tidal over the King radius, that King (1966) tabulates.
@pytest.mark.parametrize("w0, concentration", [(3, 0.672), (6, 1.255), (9, 2.119)])
def test_a_king_model_ends_at_its_tidal_radius(orbis, w0, concentration):
    assert 0.9 < length(draw(orbis, model="king", w0=w0).x).max() / 10**concentration < 1.01


@pytest.mark.parametrize(
    "values, types",
    [
        (dict(model="plummer"), [1]),
        (dict(model="hernquist"), [1]),
        (dict(model="nfw", concentration=1), [1]),
        (dict(model="nfw", concentration=30), [1]),
        (dict(model="king", w0=1), [1]),
        (dict(model="king", w0=12), [1]),
        (FULL_DISC | dict(bulge_mass=0.05), [1, 3]),
        (FULL_DISC | dict(halo="nfw"), [1]),
    ],
)
def test_every_shell_obeys_the_jeans_equation(orbis, values, types):
    """Weighted by w(r), it says that the sum of v^2 w + v_r^2 r w' is the sum of w G M(r) / r."""
    bodies = draw(orbis, **values)
    bodies = part(bodies, np.argsort(length(bodies.x)))
    within = np.cumsum(bodies.m) - bodies.m
    for kind in types:
        own = part(bodies, bodies.type == kind)
        r = length(own.x)
        radial = (own.x * own.v).sum(axis=1) / r
        for shell in np.quantile(r, [0.05, 0.3, 0.6, 0.9]):
            offset = np.log(r / shell) / 0.5
            weight = np.exp(-(offset**2) / 2)
            terms = weight * (length(own.v) ** 2 - radial**2 * offset / 0.5 - within[bodies.type == kind] / r)
            assert abs(terms.sum()) < 4 * length(terms) + 0.005 * weight @ length(own.v) ** 2


def test_a_cold_sphere_has_the_virial_ratio_asked_for(orbis):
    bodies = draw(orbis, model="uniform", virial_ratio=0.1)
    assert bodies.m @ length(bodies.v) ** 2 / 0.6 == pytest.approx(0.1, rel=0.01)


def test_a_disc_has_its_shape_its_parts_and_its_toomre_q(orbis):
    bodies = draw(orbis, **FULL_DISC, radius=3, height=0.45, disc_mass=0.04, toomre_q=1.3, star_share=0.7)
    masses = [bodies.m[bodies.type == kind].sum() for kind in (1, 2, 3, 5)]
    assert masses == pytest.approx([0.9499, 0.04, 0.01, 1e-4], rel=1e-9)
    assert len(bodies.m) == BODIES and not bodies.x[bodies.type == 5].any()
    disc = part(bodies, bodies.type == 2)
    r = length(disc.x[:, :2])
    assert_distributed(1 - (1 + r / 3) * np.exp(-r / 3))
    assert_distributed((1 + np.tanh(disc.x[:, 2] / 0.45)) / 2)

    def circular_speed_squared(radius):
        angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        pulls = []
        for direction in np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]):
            apart = radius * direction - bodies.x
            pulls.append(bodies.m @ (apart @ direction / np.hypot(length(apart), 0.2) ** 3))
        return radius * np.mean(pulls)

    inner, outer = circular_speed_squared(4.5), circular_speed_squared(7.5)
    kappa = math.sqrt((outer - inner) / 3 / 6 + (inner + outer) / 6**2)
    ring = np.abs(r - 6) < 0.5
    dispersion = np.std((disc.x[ring, :2] * disc.v[ring, :2]).sum(axis=1) / r[ring])
    surface_density = 0.04 / (2 * np.pi * 3**2) * math.exp(-2)
    assert dispersion * kappa / (3.36 * surface_density) == pytest.approx(1.3, rel=0.05)


def test_a_disc_is_in_virial_balance_in_and_across_its_plane(orbis):
    draw(orbis, **FULL_DISC)
    orbis("forces", "ic.hdf5", "gravity.softening=0.01", "-o", "forces.hdf5")
    with h5py.File(orbis.folder / "forces.hdf5") as file:
        x, v, a = (file["PartType2"][name][...] for name in ("Coordinates", "Velocities", "Acceleration"))
    ratios = (v * v).sum(axis=0) / -(x * a).sum(axis=0)
    assert ratios == pytest.approx(1, rel=0.03)


@pytest.mark.parametrize("inclination, azimuth", [(0, 0), (180, 0), (60, 120)])
def test_a_disc_spins_about_the_axis_that_its_angles_give(orbis, inclination, azimuth):
    bodies = draw(orbis, model="disc", bodies=20000, inclination=inclination, azimuth=azimuth)
    spin = np.cross(bodies.x, bodies.v)[bodies.type == 2].sum(axis=0)
    i, a = np.radians([inclination, azimuth])
    assert spin / length(spin) == pytest.approx(
        [np.sin(i) * np.cos(a), np.sin(i) * np.sin(a), np.cos(i)], abs=0.01
    )


def test_the_cusp_and_the_centre_of_mass_are_both_in_place(orbis):
    bodies = draw(orbis, model="hernquist", bodies=20000, position="5,6,7", velocity="1,2,3")
    assert mean(bodies, "x") == pytest.approx([5, 6, 7], abs=1e-10)
    assert mean(bodies, "v") == pytest.approx([1, 2, 3], abs=1e-12)
    assert np.median(bodies.x[length(bodies.x - [5, 6, 7]) < 1], axis=0) == pytest.approx([5, 6, 7], abs=0.03)


def test_a_seed_gives_the_same_bodies_on_any_ranks_and_threads(orbis):
    random = np.random.default_rng(1)
    write_table(orbis.folder / "blob.txt", random.normal(size=(50, 3)), m=random.random(50))
    words = [NBODY, "orbit.pericentre=2", *keys("galaxy.disc", **FULL_DISC, bodies=9001)]
    words += keys("galaxy.blob", model="file", file="blob.txt") + keys("galaxy.tiny", bodies=2)
    for model in "plummer", "hernquist", "nfw", "king", "uniform":
        words += keys(f"galaxy.{model}", model=model, bodies=5003)
    alone, _ = generate(orbis, *words)
    assert np.array_equal(alone.id, np.arange(1, len(alone.id) + 1))
    for options in dict(ranks=2), dict(ranks=5), dict(env={"OMP_NUM_THREADS": "3"}):
        shared, _ = generate(orbis, *words, **options)
        assert all(np.array_equal(column, getattr(shared, name)) for name, column in vars(alone).items())
    reseeded, _ = generate(orbis, *words, "ic.seed=2")
    assert not np.isin(reseeded.x[alone.galaxy > 3], alone.x).any()


def test_a_file_is_recentred_turned_and_placed(orbis):
    own, _ = generate(
        orbis, NBODY, *keys("galaxy.g", bodies=100, position="9,9,9", velocity="1,0,0"), name="g.hdf5"
    )
    placed, _ = generate(
        orbis, *keys("galaxy.copy", model="file", file="g.hdf5", position="1,2,3", inclination=90)
    )
    x = own.x - 9
    assert placed.x == pytest.approx(np.column_stack([x[:, 2], x[:, 1], -x[:, 0]]) + [1, 2, 3], abs=1e-12)
    assert mean(placed, "v") == pytest.approx([0, 0, 0], abs=1e-14)
    copy = keys("galaxy.copy", model="file", file="g.hdf5")
    assert "units.system is galactic" in orbis.refusal("ic", *copy, "units.system=galactic", "-o", "out.hdf5")


def test_ranges_of_ids_label_the_bodies_of_a_file(orbis):
    write_table(orbis.folder / "in.txt", np.arange(30.0).reshape(10, 3))
    words = ["convert", "in.txt", "out.hdf5", NBODY, "galaxy.a.ids=1-3, 9"]
    orbis(*words, "galaxy.b.ids=5-6", ranks=3)
    assert list(load(orbis.folder / "out.hdf5").galaxy) == [1, 1, 1, 0, 2, 2, 0, 0, 1, 0]
    assert "ID 9 is in both" in orbis.refusal(*words, "galaxy.b.ids=8-10", ranks=3)
    assert "no body" in orbis.refusal(*words, "galaxy.b.ids=11-20")
    assert "ranges such as" in orbis.refusal(*words, "galaxy.b.ids=6-5")


@pytest.mark.parametrize(
    "values, cause",
    [
        (dict(w0=5), "w0 means nothing for the model plummer"),
        (dict(model="disc", disc_mass=2), "leave some for the halo"),
        (dict(model="disc", height=300), "check its unit"),
        (dict(model="disc", disc_mass=0.9, toomre_q=5), "toomre_q"),
        (dict(model="disc", bodies=2), "too few"),
        (dict(ids="1-5"), "input.file, which is not given"),
    ],
)
def test_an_impossible_galaxy_is_refused(orbis, values, cause):
    assert cause in orbis.refusal(
        "ic", NBODY, *keys("galaxy.g", **({"bodies": 100} | values)), "-o", "out.hdf5"
    )
