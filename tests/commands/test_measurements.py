"""galaxies.csv, and what it shows of models that run alone."""

import numpy as np
import pytest
from galaxy_tools import NBODY, generate, keys, length, load, part, read_log, write_table


def measure(orbis, *words, folder="output", **options):
    orbis("run", NBODY, *words, "time.end=0", f"output.dir={folder}", **options)
    return {name: column[0] for name, column in read_log(orbis.folder / folder / "galaxies.csv").items()}


def vector(row, prefix):
    return np.array([row[prefix + axis] for axis in "xyz"])


def test_centres_radii_and_masses_are_those_of_the_bodies_on_any_ranks_and_threads(orbis):
    words = keys("galaxy.core", bodies=30000, mass=2, position="1e3,0,0", velocity="0,5,0")
    words += keys("galaxy.cusp", model="hernquist", bodies=20000, radius=0.5, position="1e3,6,8")
    words += ["measure.fractions=0.025,0.5,0.9"]
    row = measure(orbis, *words)
    assert vector(row, "core_") == pytest.approx([1e3, 0, 0], abs=0.03)
    assert vector(row, "cusp_") == pytest.approx([1e3, 6, 8], abs=0.015)
    assert vector(row, "core_v") == pytest.approx([0, 5, 0], abs=0.03)
    assert row["core_cusp_separation"] == pytest.approx(length(vector(row, "core_") - vector(row, "cusp_")))
    assert [row["core_bound_mass"], row["cusp_bound_mass"]] == pytest.approx([2, 1], rel=5e-3)
    bodies = load(orbis.folder / "output/snapshot_0000.hdf5")
    for label, name in enumerate(["core", "cusp"], 1):
        exact = np.quantile(
            length(bodies.x[bodies.galaxy == label] - vector(row, f"{name}_")), [0.025, 0.5, 0.9]
        )
        assert [row[f"{name}_r{percent}"] for percent in (2.5, 50, 90)] == pytest.approx(exact, rel=4e-3)
    assert measure(orbis, *words, folder="ranks", ranks=3) == row
    assert measure(orbis, *words, folder="threads", env={"OMP_NUM_THREADS": "3"}) == row


def test_a_remnant_is_found_and_weighed_among_ten_times_its_mass_of_debris(orbis):
    remnant, _ = generate(orbis, NBODY, *keys("galaxy.g", bodies=1000, position="60,0,0", velocity="0,3,0"))
    random = np.random.default_rng(2)
    x = np.vstack([remnant.x, random.normal(size=(10000, 3)) * 40])
    write_table(
        orbis.folder / "in.txt", x, np.vstack([remnant.v, random.normal(size=(10000, 3)) * 5]), m=1e-3
    )
    row = measure(orbis, "input.file=in.txt", "gravity.softening=0.1", "galaxy.g.ids=1-11000", ranks=2)
    assert vector(row, "g_") == pytest.approx([60, 0, 0], abs=0.2)
    assert vector(row, "g_v") == pytest.approx([0, 3, 0], abs=0.1)
    assert row["g_bound_mass"] == pytest.approx(1, abs=0.03)


def test_a_heavy_body_among_tracers_is_their_centre_and_tracers_alone_have_one(orbis):
    x = np.vstack([[1, 2, 3], np.random.default_rng(3).normal(size=(4000, 3))])
    write_table(orbis.folder / "in.txt", x, m=np.append(5, np.zeros(4000)))
    row = measure(
        orbis,
        "input.file=in.txt",
        "gravity.softening=0.1",
        "galaxy.a.ids=1-2000",
        "galaxy.b.ids=2001-4001",
        ranks=3,
    )
    assert [*vector(row, "a_"), row["a_r90"], row["a_bound_mass"]] == pytest.approx([1, 2, 3, 0, 5])
    assert length(vector(row, "b_")) < 0.3 and row["b_bound_mass"] == 0


def test_a_run_from_a_snapshot_knows_its_galaxies(orbis):
    words = [*keys("galaxy.a", bodies=300), *keys('galaxy.b, "the other"', bodies=200), "orbit.pericentre=1"]
    orbis("run", NBODY, *words, "time.end=1", "output.dir=first", ranks=2)
    orbis("run", "input.file=first/snapshot_0001.hdf5", "gravity.softening=0.2", "time.end=1.5")
    first, second = (read_log(orbis.folder / folder / "galaxies.csv") for folder in ("first", "output"))
    assert 'a_b,_"the_other"_separation' in second
    assert {name: column[-1] for name, column in first.items()} == {
        name: column[0] for name, column in second.items()
    }


def test_distant_galaxies_reach_their_pericentre_when_expected(orbis):
    words = keys("galaxy.a", bodies=300, radius=0.5, mass=3) + keys("galaxy.b", bodies=300, radius=0.5)
    said = orbis(
        "run",
        NBODY,
        *words,
        *keys("orbit", pericentre=15, separation=30),
        "time.end=80",
        "output.diagnostics_interval=1",
    ).stderr
    log = read_log(orbis.folder / "output/galaxies.csv")
    expected = np.sqrt(2 * 15**3 / 4) * 4 / 3
    assert f"at time {expected:.4g}" in said
    near = np.abs(log["time"] - expected) < 20
    curve = np.polynomial.Polynomial.fit(log["time"][near], log["a_b_separation"][near], 2)
    assert curve.deriv().roots()[0] == pytest.approx(expected, rel=0.03)
    assert curve(expected) == pytest.approx(15, rel=0.03)


def test_a_cold_sphere_falls_freely(orbis):
    """At the phase pi / 2 of its cycloid, every shell has half its radius."""
    words = keys("galaxy.s", model="uniform", bodies=10000, virial_ratio=0)
    orbis("run", NBODY, *words, f"time.end={(np.pi / 2 + 1) / np.sqrt(8)}", "time.step=0.02")
    start, end = (load(orbis.folder / f"output/snapshot_000{n}.hdf5") for n in (0, 1))
    assert np.median(length(end.x) / length(start.x)) == pytest.approx(0.5, rel=0.03)


@pytest.mark.parametrize(
    "values, crossing_time",
    [
        (dict(model="plummer"), 4.2),
        (dict(model="hernquist"), 10.6),
        (dict(model="nfw"), 31),
        (dict(model="king"), 12),
    ],
)
def test_a_sphere_keeps_its_lagrangian_radii(orbis, values, crossing_time):
    """To 3% and the noise of so few bodies; bench/equilibrium.py uses enough to do without that."""
    words = [*keys("galaxy.g", bodies=6000, **values), "gravity.accuracy=0.01", "time.eta=0.03"]
    orbis(
        "run",
        NBODY,
        *words,
        f"time.end={10 * crossing_time}",
        f"output.diagnostics_interval={crossing_time / 5}",
    )
    log = read_log(orbis.folder / "output/galaxies.csv")
    for name, fewer_side in ("g_r10", 600), ("g_r50", 3000), ("g_r90", 600):
        assert log[name][-20:].mean() == pytest.approx(log[name][0], rel=0.03 + 1.5 / np.sqrt(fewer_side))


def test_a_disc_keeps_its_scale_length_and_height(orbis):
    words = keys("galaxy.g", model="disc", bodies=20000, bulge_mass=0.01, height=0.3, star_share=0.2)
    orbis(
        "run",
        NBODY,
        *words,
        "time.end=36",
        "gravity.softening=0,0.15,0.08,0.08",
        "gravity.accuracy=0.01",
        "time.eta=0.03",
    )
    shapes = []
    for number in 0, 1:
        bodies = load(orbis.folder / f"output/snapshot_000{number}.hdf5")
        x = part(bodies, bodies.type == 2).x
        x -= np.median(x, axis=0)
        shapes.append([length(x[:, :2]).mean(), np.median(np.abs(x[:, 2]))])
    assert shapes[1] == pytest.approx(shapes[0], rel=0.1)
