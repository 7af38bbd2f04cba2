"""The fixed background, against its formulas and the orbits that they imply."""

import h5py
import numpy as np
import pytest
from galaxy_tools import NBODY, keys, length, load, read_log, write_table

TERMS = {
    "point": ({}, lambda x: -1 / length(x)),
    "plummer": (dict(radius=2), lambda x: -1 / np.hypot(length(x), 2)),
    "hernquist": (dict(radius=2), lambda x: -1 / (length(x) + 2)),
    "nfw": (
        dict(radius=2, concentration=9),
        lambda x: -np.log1p(length(x) / 2) / length(x) / (np.log(10) - 0.9),
    ),
    "miyamoto-nagai": (
        dict(radius=2, height=0.5),
        lambda x: -1 / np.hypot(length(x[:, :2]), 2 + np.hypot(x[:, 2], 0.5)),
    ),
}


def sections(models, mass, **more):
    return [
        word for m in models for word in keys(f"background.{m}", model=m, mass=mass, **TERMS[m][0], **more)
    ]


@pytest.mark.parametrize("models", [[model] for model in TERMS] + [list(TERMS)])
def test_the_force_is_the_gradient_of_the_potential(orbis, models):
    x = np.random.default_rng(1).normal(size=(40, 3)) * np.geomspace(0.05, 100, 40)[:, None]
    write_table(orbis.folder / "tracers.txt", x + [1, 2, 3], m=0)
    words = [NBODY, "gravity.softening=0", *sections(models, 7, position="1,2,3")]
    orbis("forces", "tracers.txt", *words, "-o", "out.hdf5", ranks=1 + (len(models) > 1))

    def potential(at):
        return 7 * sum(TERMS[model][1](at) for model in models)

    step = 1e-4 * length(x)[:, None]
    gradient = np.column_stack([potential(x + step * e) - potential(x - step * e) for e in np.eye(3)]) / (
        2 * step
    )
    with h5py.File(orbis.folder / "out.hdf5") as file:
        order = np.argsort(file["PartType1/ParticleIDs"][...])
        assert file["PartType1/Potential"][...][order] == pytest.approx(potential(x), rel=1e-10)
        assert (length(file["PartType1/Acceleration"][...][order] + gradient) < 1e-6 * length(gradient)).all()


def test_a_body_returns_after_a_kepler_period_and_its_energy_counts(orbis):
    write_table(orbis.folder / "body.txt", [1.5, 0, 0], [0, np.sqrt(4 * 0.5 / 1.5), 0], m=2)
    time = keys("time", end=np.pi, integrator="dormand-prince", tolerance=1e-11)
    orbis("run", "input.file=body.txt", NBODY, "gravity.softening=0", *time, *sections(["point"], 4))
    assert load(orbis.folder / "output/snapshot_0001.hdf5").x[0] == pytest.approx([1.5, 0, 0], abs=1e-7)
    log = read_log(orbis.folder / "output/diagnostics.csv")
    assert log["kinetic"] + log["potential"] == pytest.approx(-4 * 2 / 2, rel=1e-8)


def test_a_satellite_circles_its_host_and_is_stripped(orbis):
    speed = np.sqrt(300 * 20) / 22
    words = keys("galaxy.moon", bodies=1000, radius=0.6, position="20,0,0", velocity=f"0,{speed},0")
    orbis(
        "run",
        NBODY,
        *words,
        *sections(["hernquist"], 300),
        "time.end=18",
        "output.diagnostics_interval=3",
    )
    log = read_log(orbis.folder / "output/galaxies.csv")
    angle = speed / 20 * log["time"]
    assert np.hypot(log["moon_x"] - 20 * np.cos(angle), log["moon_y"] - 20 * np.sin(angle)).max() < 1.5
    assert 0.3 < log["moon_bound_mass"][-1] < 0.9
    assert np.abs(read_log(orbis.folder / "output/diagnostics.csv")["energy_error"]).max() < 1e-3
