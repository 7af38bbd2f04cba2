"""Runs in periodic boxes, expanding or not, against exact solutions."""

import json

import h5py
import numpy as np
import pytest
from conftest import REPOSITORY
from cosmology_tools import (
    COMOVING,
    LAMBDA,
    MATTER,
    G,
    bodies_at,
    by_id,
    growth,
    growth_rate,
    header_of,
    hubble,
    lattice,
    nearest,
    sites,
    table,
)
from resume_tools import assert_same_results, contents, snapshot_times, stop_after
from snapshot_files import gadget_header, read_hdf5, write_gadget, write_hdf5

BOX = 100.0
UNITS = "units.system=cosmological"


def pancake(a, *omegas):
    """Zel'dovich's exact wave, whose planes meet at a = 1. They are finely sampled, to pull as sheets do."""
    start = sites((8, 20, 20), BOX) + BOX / 16
    moved = (
        -growth(a, *omegas) / growth(1, *omegas) * BOX / (2 * np.pi) * np.sin(2 * np.pi * start[:, 0] / BOX)
    )
    bodies = bodies_at(start, BOX, omegas[0])
    bodies["pos"][:, 0] += moved
    bodies["vel"][:, 0] = a**0.5 * hubble(a, *omegas) * growth_rate(a, *omegas) * moved
    return bodies, np.abs(moved).max()


@pytest.mark.parametrize(("omegas", "ranks"), [((1.0, 0.0), 1), ((MATTER, LAMBDA), 3), ((0.3, 0.0), 1)])
def test_a_pancake_follows_zeldovichs_solution(orbis, omegas, ranks):
    start, end = (0.1, 0.5) if sum(omegas) == 1 else (0.05, 0.3)
    bodies = pancake(start, *omegas)[0]
    header = gadget_header(
        (0, len(bodies), 0, 0, 0, 0), time=start, redshift=1 / start - 1, box=(BOX, *omegas, 0.7)
    )
    write_gadget(orbis.folder / "in", bodies, header)
    orbis("run", "input.file=in", *COMOVING, "gravity.softening=0.3", f"time.end={end}", ranks=ranks)
    found, (exact, size) = by_id(orbis.folder / "output/snapshot_0001.hdf5"), pancake(end, *omegas)
    assert np.abs(nearest(found["pos"] - exact["pos"], BOX)).max() < 2e-3 * size
    assert np.abs(found["vel"] - exact["vel"]).max() < 4e-3 * np.abs(exact["vel"]).max()
    assert np.abs(table(orbis.folder / "output/diagnostics.csv")["energy_error"]).max() < 3e-3


def test_the_largest_modes_grow_linearly(orbis):
    """A lattice holds back shorter waves, by the square of its spacing over their length."""
    keys = ["ic.redshift=9", "ic.amplitudes=fixed", "time.end_redshift=0"]
    orbis("run", *lattice(32, 1000, sigma8=0.3), *keys)
    first, last = (table(orbis.folder / f"output/power_000{n}.csv")["power"][0] for n in (0, 1))
    assert np.sqrt(last / first) == pytest.approx(growth(1) / growth(0.1), rel=5e-3)


def test_a_tight_binary_keeps_its_physical_orbit_as_space_expands(orbis):
    """In an inner system, with a fixed physical softening."""
    start, end, radius = 0.5, 0.6, 0.1
    bodies = bodies_at(sites([13] * 3, BOX), BOX, matter=1)
    bodies = np.concatenate([bodies[:1], bodies])
    bodies["id"][0] = 0
    frequency = np.sqrt(G * bodies["mass"][0] / radius**3)
    bodies["mass"][:2] /= 2
    bodies["pos"][:2, 0] = np.array([0.5, -0.5]) * radius / start
    bodies["vel"][:2] = np.outer([0.5, -0.5], [-hubble(start, 1, 0), frequency, 0]) * radius / start**0.5
    write_hdf5(orbis.folder / "in", bodies, header_of(start, BOX, 1, 0))
    keys = ["gravity.softening=1", "gravity.softening_cap=2e-4", f"time.end={end}"]
    orbis("run", "input.file=in", *COMOVING, *keys, ranks=2)
    pair = by_id(orbis.folder / "output/snapshot_0001.hdf5")["pos"]
    angle = frequency * 2 / 300 * (end**1.5 - start**1.5)
    exact = radius * np.array([np.cos(angle), np.sin(angle), 0])
    assert angle > 4 * np.pi
    np.testing.assert_allclose(end * nearest(pair[0] - pair[1], BOX), exact, atol=3e-3 * radius)
    deepest = table(orbis.folder / "output/levels.csv")["level"].max()
    assert table(orbis.folder / "output/diagnostics.csv")["step_size"][1] < 0.025 / 2 ** (deepest + 1)


def small_box(*more):
    """Haloes form, so that bodies and the mesh take steps on several levels."""
    return [*lattice(12, 8, sigma8=1.5), "ic.redshift=9", "time.end_redshift=3", "time.step=0.2", *more]


def test_layzer_irvine_holds_as_haloes_form(orbis):
    orbis("run", *lattice(12, 12, sigma8=0.9), "ic.redshift=19", "time.end_redshift=0")
    log = table(orbis.folder / "output/diagnostics.csv")
    a, kinetic, potential = log["time"], log["kinetic"], log["potential"]
    work = np.cumsum(np.diff(a, prepend=a[0]) * (kinetic + np.roll(kinetic, 1)) / 2)
    excess = (a * (kinetic + potential) - a[0] * (kinetic + potential)[0] + work) / (
        a * np.maximum(kinetic, -potential)
    )
    np.testing.assert_allclose(log["energy_error"], excess, atol=3e-4)
    assert np.abs(excess).max() < 5e-3 and log["step_size"][-1] < 0.025 / 4
    last = by_id(orbis.folder / "output/snapshot_0001.hdf5")
    assert kinetic[-1] == pytest.approx(np.sum(last["mass"] * last["vel"].T ** 2) / 2)
    assert last["pos"].min() >= 0 and last["pos"].max() < 12


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_box_resumes_bit_for_bit_from_any_substep(orbis, ranks):
    words = small_box(
        "gravity.softening=0.03",
        "gravity.softening_cap=0.003",
        "output.redshifts=8,5",
        "ic.redshift=6.5",
        "pm.mesh=48",
    )
    orbis("run", *words, "output.dir=whole", ranks=ranks, env={"OMP_NUM_THREADS": "2"})
    stop_after(orbis, 12 // ranks**2, *words, ranks=ranks)
    orbis("run", *words, ranks=ranks)
    assert_same_results(orbis.folder / "output", orbis.folder / "whole")
    for name in ("power_0001.csv", "power_0002.csv"):
        assert (orbis.folder / "output" / name).read_text() == (orbis.folder / "whole" / name).read_text()


def test_a_box_resumes_on_other_ranks_and_from_a_snapshot(orbis):
    orbis("run", *small_box("output.redshifts=5", "output.dir=whole"))
    stop_after(orbis, 3, *small_box("output.redshifts=5"))
    orbis("run", *small_box("output.redshifts=5"), ranks=3)
    keys = ["gravity.softening=0.0222", "time.end=0.25", "time.step=0.2", "output.dir=again"]
    orbis("run", "input.file=whole/snapshot_0001.hdf5", *COMOVING, *keys)
    for folder, limit in (("output", 1e-3), ("again", 1e-2)):
        difference = json.loads(orbis("compare", "whole", folder).stdout)
        assert difference["position"]["median"] < limit and difference["position"]["max"] < 0.5
        assert difference["velocity"]["median"] < 10 * limit * difference["velocity"]["scale"]


def test_a_run_may_pause_between_two_steps_of_the_mesh(orbis):
    orbis("run", *small_box("output.dir=whole"))
    orbis("run", *small_box("time.max_steps=3"))
    assert 0.1 < snapshot_times(orbis.folder / "output")[1] < 0.1 * np.exp(0.599)
    orbis("run", *small_box())
    assert contents(orbis.folder / "output/snapshot_0002.hdf5") == contents(
        orbis.folder / "whole/snapshot_0001.hdf5"
    )


@pytest.mark.parametrize("command", ["run", "convert"])
def test_bodies_on_and_beyond_the_walls_are_wrapped(orbis, command):
    bodies = bodies_at(sites([2] * 3, BOX) + 10, BOX)
    bodies["pos"][:5, 0] = [BOX, -1e-20, -0.5, 3 * BOX + 7, -2 * BOX]
    write_hdf5(orbis.folder / "in", bodies, header_of(0.5, BOX))
    words = ["input.file=in", "time.end=0.5"] if command == "run" else ["in", "snapshot_0000.hdf5"]
    orbis(command, *words, *COMOVING, "gravity.softening=1", "output.dir=.")
    assert by_id(orbis.folder / "snapshot_0000.hdf5")["pos"][:5, 0].tolist() == [0, 0, 99.5, 7, 0]


@pytest.mark.parametrize("name", ["out.hdf5", "out.gadget"])
def test_single_precision_puts_no_body_on_a_wall(orbis, name):
    write_hdf5(orbis.folder / "in", bodies_at(np.array([[BOX - 1e-7, 1, BOX + 1]]), BOX), header_of(0.5, BOX))
    orbis("convert", "in", name, "output.precision=single")
    orbis("convert", name, "back.hdf5")
    assert by_id(orbis.folder / "back.hdf5")["pos"].tolist() == [[BOX - 2**-17, 1, BOX + 1]]


def test_outputs_fall_on_their_redshifts_and_a_run_can_be_extended(orbis):
    words = [*lattice(6, BOX, 0.8), "ic.redshift=9", "output.redshifts=4, 7, 20, 1", "time.step=0.1"]
    assert "in 4 files" in orbis("run", *words, "time.end_redshift=3", "--dry-run").stdout
    orbis("run", *words, "time.end_redshift=3")
    assert "already finished, at a = 0.25" in orbis("run", "output/parameters.ini").stderr
    orbis("run", "output/parameters.ini", "time.end_redshift=0.25")
    assert snapshot_times(orbis.folder / "output") == [0.1, 0.125, 0.2, 0.25, 0.5, 0.8]
    header = read_hdf5(orbis.folder / "output/snapshot_0004.hdf5")[1]
    assert {name: header[name] for name in header_of(0.5, BOX)} == header_of(0.5, BOX)
    assert table(orbis.folder / "output/power_0004.csv")["time"][0] == 0.5
    orbis("report", "output")
    page = (orbis.folder / "output/report.html").read_text()
    assert all(words in page for words in ("z = 0.25", "Power spectrum", "Layzer-Irvine", "scale factor"))


def test_intervals_are_in_the_logarithm_of_the_scale_factor(orbis):
    keys = [
        "output.interval=0.25",
        "render.interval=0.5",
        "output.diagnostics_interval=0.125",
        "render.width=64",
        "render.height=64",
    ]
    orbis("run", *lattice(6, BOX, 0.8), "ic.time=0.1", "time.end=0.2", "time.step=0.1", *keys)
    assert snapshot_times(orbis.folder / "output") == pytest.approx([*0.1 * np.exp([0, 0.25, 0.5]), 0.2])
    assert len(table(orbis.folder / "output/diagnostics.csv")) == 7
    assert len(list((orbis.folder / "output/frames").iterdir())) == 2


def accelerations(path):
    with h5py.File(path) as file:
        return file["PartType1/Acceleration"][...][np.argsort(file["PartType1/ParticleIDs"])]


def test_softening_is_comoving_until_it_reaches_its_cap(orbis):
    keys = [
        "gravity.softening=0.5",
        "gravity.softening_cap=0.0625",
        "output.times=0.12",
        "output.acceleration=yes",
    ]
    orbis("run", *small_box(*keys))
    for number, length in ((1, 0.5), (2, 0.25)):
        path = f"output/snapshot_000{number}.hdf5"
        orbis("forces", path, *COMOVING, f"gravity.softening={length}", "-o", "exact.hdf5")
        found, exact = accelerations(orbis.folder / path), accelerations(orbis.folder / "exact.hdf5")
        assert np.abs(found - exact).max() < 3e-3 * np.abs(exact).max()
    orbis(
        "forces",
        path,
        *COMOVING,
        "gravity.softening=0.5",
        "gravity.softening_cap=0.0625",
        "-o",
        "capped.hdf5",
    )
    assert np.abs(accelerations(orbis.folder / "capped.hdf5") - exact).max() < 3e-3 * np.abs(exact).max()


@pytest.mark.parametrize("integrator", ["leapfrog", "rk4", "adams3", "dormand-prince"])
def test_a_galaxy_crosses_the_corner_of_a_static_box_unharmed(orbis, integrator):
    galaxy = [
        "galaxy.a.bodies=600",
        "galaxy.a.model=king",
        "galaxy.a.radius=0.3",
        "gravity.softening=0.1",
        "units.system=nbody",
    ]
    words = [*galaxy, "box.periodic=yes", "box.size=10", "time.end=0.5", f"time.integrator={integrator}"]
    orbis("run", *words, "galaxy.a.position=5,5,5", "output.dir=still")
    orbis("run", *words, "galaxy.a.position=-0.5,29.5,0.5", "galaxy.a.velocity=2,2,-2")
    still, moved = (by_id(orbis.folder / name / "snapshot_0001.hdf5") for name in ("still", "output"))
    assert moved["pos"].min() >= 0 and moved["pos"].max() < 10
    assert np.abs(nearest(moved["pos"] - still["pos"] - [-4.5, -4.5, 4.5], 10)).max() < 5e-3
    assert np.abs(table(orbis.folder / "still/diagnostics.csv")["energy_error"]).max() < 2e-3


def test_compare_and_render_see_through_the_walls(orbis):
    bodies = bodies_at(np.random.default_rng(1).integers(0, 6400, (500, 3)) / 64, BOX)
    write_hdf5(orbis.folder / "a", bodies, header_of(0.5, BOX))
    bodies["pos"] = (bodies["pos"] + [12.5, 0, 0]) % BOX
    write_hdf5(orbis.folder / "b", bodies, header_of(0.5, BOX))
    assert json.loads(orbis("compare", "a", "b").stdout)["position"]["max"] == 12.5
    size = ["render.width=128", "render.height=64"]
    assert "render.extent=200" in orbis("render", "a", *size).stderr
    orbis("render", "b", *size, "render.centre=62.5,50,50")
    assert (orbis.folder / "a.png").read_bytes() == (orbis.folder / "b.png").read_bytes()
    assert "mean density    0.3 " in orbis("info", "a").stdout


@pytest.mark.parametrize(
    ("header", "keys", "words"),
    [
        ({"BoxSize": 0}, COMOVING, ["side of the box is 0", "box.size"]),
        ({"BoxSize": 0}, [*COMOVING, "box.size=50"], ["omega_matter 2.4", "omega_matter is 0.3"]),
        ({"Omega0": 0.31}, COMOVING, ["omega_matter 0.3 ", "omega_matter is 0.31"]),
        ({"Omega0": 0, "OmegaLambda": 0}, COMOVING, ["give cosmology.omega_matter"]),
        ({"Redshift": 3}, COMOVING, ["redshift 3", "0.5"]),
        ({}, [*COMOVING, "box.size=90"], ["90", "100"]),
        ({}, ["box.periodic=yes"], ["cosmology.comoving=yes"]),
        ({}, ["box.periodic=no", "cosmology.comoving=yes"], ["needs a periodic box"]),
        ({}, [*COMOVING, "time.integrator=rk4"], ["only the leapfrog"]),
        ({}, [*COMOVING, "gravity.solver=tree", "pm.mesh=16384"], ["pm.mesh", "GB of memory"]),
        ({}, [*COMOVING, "measure.power_mesh=65536"], ["measure.power_mesh", "GB of memory"]),
        ({}, [*COMOVING, "time.step=2"], ["ln a"]),
        ({}, [*COMOVING, "time.end_redshift=3"], ["0.25", "start at 0.5"]),
        ({}, ["box.periodic=yes", "cosmology.comoving=no", "output.redshifts=1"], ["expanding universe"]),
        ({"Time": 0, "Redshift": 0}, COMOVING, ["give the file's as ic.redshift"]),
        (
            {"Time": 0.25, "Redshift": 0},
            ["box.periodic=yes", "cosmology.omega_matter=0.3"],
            ["cosmology.comoving=yes"],
        ),
        ({}, [*COMOVING, "ic.redshift=49"], ["redshift 49", "is at 1"]),
        ({}, [*COMOVING, "cosmology.sigma8=0.5"], ["only for generating"]),
        ({}, [*COMOVING, "output.times=0,1,2"], ["output.redshifts"]),
        ({}, [*COMOVING, "time.end=0"], ["time.end_redshift"]),
        ({}, [*COMOVING, "time.end=13.8 Gyr"], ["scale factors"]),
    ],
)
def test_a_box_that_would_run_wrongly_is_refused(orbis, header, keys, words):
    write_hdf5(orbis.folder / "in", bodies_at(sites([4] * 3, BOX), BOX), header_of(0.5, BOX) | header)
    message = orbis.refusal("run", "input.file=in", UNITS, "gravity.softening=1", "time.end=1", *keys)
    assert all(word in message for word in words)
    assert not list(orbis.folder.glob("output/*"))


def test_a_box_size_alone_is_refused(orbis):
    keys = ["units.system=nbody", "galaxy.a.bodies=9", "box.size=10", "time.end=1"]
    assert "without box.periodic=yes" in orbis.refusal("run", *keys)


def start_only(*more):
    return ["run", "input.file=in", *COMOVING, "gravity.softening=1", "time.end=0.5", *more]


@pytest.mark.parametrize(("scale", "ranks"), [(1000, 1), (1 / BOX, 3), (1 / 0.7, 1), (0.7, 1)])
def test_positions_in_another_unit_than_the_box_are_refused(orbis, scale, ranks):
    write_hdf5(orbis.folder / "in", bodies_at(scale * sites([9] * 3, BOX), BOX), header_of(0.5, BOX))
    assert "the side of the box is 100" in orbis.refusal(*start_only(), ranks=ranks)


@pytest.mark.parametrize("shape", ["centred", "unwrapped", "stray", "clump"])
def test_other_ways_to_fill_a_box_pass(orbis, shape):
    random = np.random.default_rng(2)
    inside = random.uniform(0, BOX, (600, 3))
    positions = {
        "centred": inside - BOX / 2,
        "unwrapped": inside + BOX * random.integers(0, 3, (600, 3)),
        "stray": np.vstack([inside, [3.5 * BOX] * 3]),
        "clump": random.normal(0, 3, (600, 3)),
    }[shape]
    write_hdf5(orbis.folder / "in", bodies_at(positions, BOX), header_of(0.5, BOX))
    orbis(*start_only())
    np.testing.assert_allclose(by_id(orbis.folder / "output/snapshot_0000.hdf5")["pos"], positions % BOX)


def test_a_generated_lattice_may_reach_far_beyond_the_walls(orbis):
    """With this seed it spans 1.2 boxes, as positions in another unit might."""
    words = ["box.size=128", "ic.lattice=32", "ic.seed=5", "cosmology.sigma8=0.8", "time.max_steps=1"]
    orbis("run", REPOSITORY / "bench/box_study.ini", *words, "output.snapshots=yes")
    with h5py.File(orbis.folder / "output/snapshot_0000.hdf5") as file:
        positions = file["PartType1/Coordinates"][:]
    assert len(positions) == 32**3 and positions.min() >= 0 and positions.max() < 128


def test_a_mass_that_tells_no_units_is_refused_with_both_densities(orbis):
    write_hdf5(orbis.folder / "in", bodies_at(sites([2] * 3, BOX), BOX, 0.25), header_of(0.5, BOX))
    message = orbis.refusal(*start_only())
    assert "omega_matter 0.25 in Mpc/h" in message and "omega_matter is 0.3" in message


def test_a_header_may_lack_its_time_and_omega_lambda(orbis):
    write_hdf5(
        orbis.folder / "in",
        bodies_at(sites([2] * 3, BOX), BOX),
        {"BoxSize": BOX, "Omega0": MATTER, "Redshift": 1},
    )
    messages = orbis(*start_only("ic.redshift=1", "output.redshifts=3,1,3")).stderr
    assert "100 Mpc/h in a flat universe" in messages and "No snapshot for 1 of the 2" in messages
    header = read_hdf5(orbis.folder / "output/snapshot_0000.hdf5")[1]
    assert (header["Time"], header["OmegaLambda"]) == (0.5, LAMBDA)
    orbis("run", "output/parameters.ini", "output.dir=again")


def test_gadgets_example_box_runs_to_the_present(orbis, data):
    keys = [
        "input.gas=collisionless",
        "box.size=50000",
        "cosmology.omega_matter=0.3",
        "gravity.softening=600",
    ]
    keys += [f"input.file={data}/gadget2/lcdm_gas_littleendian.dat", "output.redshifts=8", "time.step=0.05"]
    assert "in cosmological_kpc units" in orbis("run", *COMOVING, *keys, "time.end_redshift=0").stderr
    first, early = (table(orbis.folder / f"output/power_000{n}.csv")["power"][0] for n in (0, 1))
    assert np.sqrt(early / first) == pytest.approx(growth(1 / 9) / growth(1 / 11), rel=0.01)
    log = table(orbis.folder / "output/diagnostics.csv")
    assert log["time"][-1] == 1 and np.abs(log["energy_error"]).max() < 3e-3
