"""Cosmological initial conditions, and the power spectrum that comes with a snapshot."""

import numpy as np
import pytest
from cosmology_tools import (
    CRITICAL,
    MATTER,
    bodies_at,
    by_id,
    growth,
    growth_rate,
    hubble,
    lattice,
    nearest,
    sites,
    table,
)
from snapshot_files import assert_same, read_hdf5, write_hdf5

BOX, START = 200.0, 0.05
WAVENUMBERS = np.geomspace(1e-4, 20, 300)


def spectrum(k):
    """Its sigma8 is 0.8."""
    return 7e6 * k / (1 + (k / 0.025) ** 2) ** 1.65


def rows(scale=1, style="{:15.6E}{:15.6E}"):
    return [style.format(k, scale * spectrum(k)) for k in WAVENUMBERS]


def write(orbis, lines, end="\n"):
    (orbis.folder / "pk.dat").write_bytes(end.join([*lines, ""]).encode())
    return "ic.spectrum=pk.dat"


def generate(orbis, side, *keys, ranks=1):
    """Displacements and velocities, as [axis, x, y, z]."""
    orbis("ic", *lattice(side, BOX), f"ic.time={START}", *keys, "-o", "ic.hdf5", ranks=ranks)
    bodies = by_id(orbis.folder / "ic.hdf5")
    assert bodies["pos"].min() >= 0 and bodies["pos"].max() < BOX
    assert bodies["mass"].sum() == pytest.approx(MATTER * CRITICAL * BOX**3, rel=1e-9)
    moved = nearest(bodies["pos"] - sites([side] * 3, BOX), BOX)
    return moved.T.reshape(3, *[side] * 3), bodies["vel"].T.reshape(3, *[side] * 3)


def wavevectors(side):
    """And which of them a lattice holds."""
    waves = np.array(np.meshgrid(*[np.rint(np.fft.fftfreq(side) * side)] * 3, indexing="ij"))
    return 2 * np.pi / BOX * waves, (2 * np.abs(waves) < side).all(axis=0) & waves.any(axis=0)


def modes_of(field):
    return np.fft.fftn(field, axes=(-3, -2, -1), norm="forward")


def field_of(modes):
    return np.fft.ifftn(modes, axes=(-3, -2, -1), norm="forward").real


def overdensity_today(moved):
    k, _ = wavevectors(moved.shape[1])
    return -1j * (k * modes_of(moved)).sum(axis=0) * growth(1) / growth(START)


@pytest.mark.parametrize("side", [12, 9])
def test_first_order_has_the_tables_power_and_the_growing_modes_velocity(orbis, side):
    moved, velocity = generate(orbis, side, write(orbis, rows()), "ic.order=1", "ic.amplitudes=fixed")
    k, kept = wavevectors(side)
    power = BOX**3 * np.abs(overdensity_today(moved)) ** 2
    np.testing.assert_allclose(power[kept], spectrum(np.linalg.norm(k, axis=0)[kept]), rtol=2e-5)
    assert power[~kept].max() < 1e-6
    assert np.abs(np.cross(k, modes_of(moved), axis=0)).max() < 1e-8
    np.testing.assert_allclose(velocity, START**0.5 * hubble(START) * growth_rate(START) * moved, 1e-6, 1e-8)


def test_second_order_matches_an_independent_sum(orbis):
    first, first_velocity = generate(orbis, 12, write(orbis, rows()), "ic.order=1")
    both, velocity = generate(orbis, 12, "ic.spectrum=pk.dat", ranks=2)
    k, kept = wavevectors(12)
    shear = field_of(1j * k[:, None] * modes_of(first))
    source = sum(shear[i, i] * shear[j, j] - shear[i, j] ** 2 for i, j in ((0, 1), (0, 2), (1, 2)))
    second = 3 / 7 * field_of(1j * k * modes_of(source) * kept / np.maximum((k * k).sum(axis=0), 1e-30))
    size, speed = np.abs(second).max(), 2 * START**0.5 * hubble(START)
    np.testing.assert_allclose(both - first, second, atol=1e-4 * size)
    np.testing.assert_allclose(velocity - first_velocity, speed * second, atol=3e-4 * speed * size)


def test_a_seed_draws_gaussian_waves_that_every_lattice_shares(orbis):
    keys = [write(orbis, rows()), "ic.order=1"]
    fine, coarse, other = (
        overdensity_today(generate(orbis, side, *keys, f"ic.seed={seed}")[0])
        for side, seed in ((32, 5), (8, 5), (32, 6))
    )
    common = np.ix_(*[np.arange(-3, 4)] * 3)
    np.testing.assert_allclose(fine[common], coarse[common], atol=1e-6)
    k, kept = wavevectors(32)
    noise, others = (
        modes[kept] * (BOX**3 / spectrum(np.linalg.norm(k, axis=0)[kept])) ** 0.5 for modes in (fine, other)
    )
    assert np.mean(np.abs(noise) ** 2) == pytest.approx(1, abs=0.03)
    assert np.mean(np.abs(noise) ** 4) == pytest.approx(2, abs=0.12)
    assert abs(np.mean(noise**2)) < 0.03 and abs(np.mean(noise * others.conj())) < 0.03


@pytest.mark.parametrize(("side", "ranks"), [(4, 5), (10, 3)])
def test_any_number_of_ranks_draws_the_same_bodies(orbis, side, ranks):
    orbis("ic", *lattice(side, BOX, 0.8), "-o", "one.hdf5")
    orbis("ic", *lattice(side, BOX, 0.8), "-o", "many.hdf5", ranks=ranks, env={"OMP_NUM_THREADS": "2"})
    assert_same(read_hdf5(orbis.folder / "many.hdf5")[0], read_hdf5(orbis.folder / "one.hdf5")[0])


def test_kiloparsecs_give_the_same_universe(orbis):
    orbis("ic", *lattice(6, BOX, 0.8), "-o", "mpc.hdf5")
    orbis("ic", *lattice(6, 1e3 * BOX, 0.8), "units.system=cosmological_kpc", "-o", "kpc.hdf5")
    bodies = by_id(orbis.folder / "mpc.hdf5")
    bodies["pos"] *= 1e3
    assert_same(by_id(orbis.folder / "kpc.hdf5"), bodies, rtol=1e-6)


def test_the_fit_is_close_to_a_boltzmann_code(orbis):
    """CAMB 2.1 computed these, for this cosmology, at 1 to 15 waves across the box."""
    camb = {1: 19360, 2: 10720, 3: 6217, 4: 4305, 6: 2188, 9: 1020, 15: 365}
    keys = ["cosmology.omega_matter=0.31", "cosmology.hubble=0.677", "cosmology.omega_baryon=0.049"]
    keys += [
        "cosmology.spectral_index=0.967",
        "cosmology.sigma8=0.8215",
        "ic.time=1",
        "ic.order=1",
        "ic.amplitudes=fixed",
    ]
    orbis("ic", *lattice(32, BOX), *keys, "-o", "ic.hdf5")
    moved = nearest(by_id(orbis.folder / "ic.hdf5")["pos"] - sites([32] * 3, BOX), BOX)[:, 0].reshape(
        [32] * 3
    )
    waves = np.array(list(camb))
    power = BOX**3 * np.abs(2 * np.pi / BOX * waves * modes_of(moved)[waves, 0, 0]) ** 2
    np.testing.assert_allclose(power, list(camb.values()), rtol=0.04)


def sigma8_of_spectrum():
    k = np.geomspace(WAVENUMBERS[0], WAVENUMBERS[-1], 100_000)
    window = 3 * (np.sin(8 * k) - 8 * k * np.cos(8 * k)) / (8 * k) ** 3
    return np.sqrt(np.sum(k**3 * spectrum(k) * window**2) * np.log(k[1] / k[0]) / (2 * np.pi**2))


def test_tables_as_codes_and_people_write_them_give_the_same_bodies(orbis):
    expected = generate(orbis, 6, write(orbis, rows()))[0]
    early = (growth(0.1) / growth(1)) ** 2
    of_class = ["# Matter power spectrum P(k) at redshift z=9", "# for k=0.0001 to 20 h/Mpc,"]
    of_class += [
        "# number of wavenumbers equal to 300",
        "#    1:k (h/Mpc)              2:P (Mpc/h)^3        ",
    ]
    semicolons = [row.replace(".", ",") for row in rows(style="{:.9g};{:.9g};")]
    for lines, end, keys in (
        (["#           k/h    P           ", *rows()], "\n", []),
        ([*of_class, *rows(early, "{:25.12e}{:25.12e} ")], "\n", []),
        (rows(early), "\n", ["ic.spectrum_redshift=9"]),
        (rows(7), "\n", [f"cosmology.sigma8={sigma8_of_spectrum()}"]),
        (["\ufeffk,P", *rows(style="{:.9g},{:.9g}"), ",", ""], "\r\n", []),
        (["Planck 2018", "", "k;P", *semicolons], "\r\n", []),
    ):
        np.testing.assert_allclose(
            generate(orbis, 6, write(orbis, lines, end), *keys)[0], expected, atol=1e-5
        )


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (rows(style="{0} {1} {1}"), "pk.dat:1: '0.0001 "),
        ([f"{np.log10(k)} {np.log10(spectrum(k))}" for k in WAVENUMBERS], "logarithms"),
        (rows() + rows(), "pk.dat:301"),
        ([*rows()[:100], "0.01 nan"], "pk.dat:101"),
        (rows()[:150], "but this box needs 0.005 to 1"),
        (rows(1e-3), "ic.spectrum_redshift"),
        (["# k [1/Mpc]  P [Mpc^3]", *rows()], "1/Mpc"),
        ([], "has 0 rows"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(orbis, lines, message):
    assert message in orbis.refusal("ic", *lattice(6, BOX), write(orbis, lines), "-o", "ic.hdf5")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (["ic.lattice=8", "cosmology.omega_matter=0.3"], "needs box.size"),
        (lattice(8, BOX), "needs cosmology.sigma8"),
        ([*lattice(8, BOX, 0.8), "galaxy.a.bodies=5"], "both describe the bodies"),
        ([*lattice(8, BOX, 0.8), "units.system=nbody"], "cosmological"),
        ([*lattice(8, BOX, 0.8), "cosmology.omega_lambda=3"], "does not expand"),
        (lattice(65536, BOX, 0.8), "GB of memory"),
    ],
)
def test_a_box_that_cannot_be_generated_is_refused(orbis, keys, message):
    assert message in orbis.refusal("ic", *keys, "-o", "ic.hdf5")


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_power_spectrum_is_that_of_a_sum_over_the_bodies(orbis, ranks):
    random = np.random.default_rng(3)
    bodies = bodies_at(np.concatenate([random.uniform(0, BOX, (400, 3)), random.normal(0, 9, (300, 3))]), BOX)
    bodies["mass"] *= random.uniform(0.2, 3, 700)
    write_hdf5(orbis.folder / "in", bodies, {"BoxSize": BOX})
    keys = [
        "box.periodic=yes",
        "units.system=nbody",
        "gravity.softening=1",
        "time.end=0",
        "measure.power_mesh=16",
    ]
    orbis("run", "input.file=in", *keys, ranks=ranks)
    k = wavevectors(16)[0].reshape(3, -1)
    size, weights = np.linalg.norm(k, axis=0), bodies["mass"] / bodies["mass"].sum()
    power = BOX**3 * np.abs(weights @ np.exp(-1j * bodies["pos"] @ k)) ** 2
    shells = [np.rint(size * BOX / (2 * np.pi)) == shell for shell in range(1, 8)]
    found = table(orbis.folder / "output/power_0000.csv")
    np.testing.assert_array_equal(found["modes"], [shell.sum() for shell in shells])
    np.testing.assert_allclose(found["k"], [size[shell].mean() for shell in shells], rtol=1e-6)
    np.testing.assert_allclose(found["power"], [power[shell].mean() for shell in shells], rtol=2e-3)
    np.testing.assert_allclose(found["shot_noise"], BOX**3 * np.sum(weights**2), rtol=1e-6)
