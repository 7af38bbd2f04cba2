"""The keys of the mesh. tests/unit/test_mesh.c tries the solver against Ewald sums."""

import json

import h5py
import numpy as np
import pytest
from cosmology_tools import by_id, lattice
from galaxy_tools import NBODY, length, read_log
from snapshot_files import BODY, write_hdf5

PERIODIC = ["box.hdf5", NBODY, "box.periodic=yes", "gravity.softening=0.002"]


@pytest.fixture(autouse=True)
def box(orbis):
    random = np.random.default_rng(1)
    bodies = np.zeros(700, BODY)
    bodies["type"], bodies["id"], bodies["mass"] = 1, 1 + np.arange(700), 1 / 700
    bodies["pos"], bodies["vel"] = random.uniform(size=(700, 3)), random.normal(size=(700, 3))
    write_hdf5(orbis.folder / "box.hdf5", bodies, {"BoxSize": 1.0})


@pytest.mark.parametrize(
    ("words", "cells"),
    [
        ([], 32),
        (["pm.mesh=50", "pm.cutoff=8"], 50),
        (["pm.mesh=0", "gravity.solver=direct"], 0),
        (["box.periodic=no", "pm.mesh=auto"], 0),
        (["box.periodic=no", "pm.mesh=20"], 20),
    ],
)
def test_the_report_names_the_mesh(orbis, words, cells):
    report = json.loads(orbis("forces", *PERIODIC, *words).stdout)
    assert report["mesh"] == cells and (report["phases"]["mesh"] > 0) == (cells > 0)
    assert report["error_p99"] < 1e-3


@pytest.mark.parametrize(
    ("words", "named", "status"),
    [
        (["pm.mesh=0"], "gravity.solver = direct", 2),
        (["pm.mesh=8"], "16 cells", 2),
        (["pm.mesh=fine"], "auto or a whole number", 2),
        (["gravity.softening=0.2"], "half of the box", 2),
        (["pm.cutoff=4", "gravity.accuracy=1e-5"], "pm.cutoff", 1),
    ],
)
def test_what_cannot_keep_the_promise_is_refused(orbis, words, named, status):
    assert named in orbis.refusal("forces", *PERIODIC, *words, ranks=2, status=status)


def test_an_open_mesh_follows_an_expanding_system(orbis):
    """The bodies fly to several times their first extent, so that the cells grow on the way."""
    words = [
        "input.file=box.hdf5",
        NBODY,
        "box.periodic=no",
        "gravity.softening=0.03",
        "time.end=1",
        "time.step=0.02",
        "time.adaptive=no",
    ]
    orbis("run", *words, "pm.mesh=16", "output.dir=mesh", ranks=2)
    orbis("run", *words, "gravity.solver=direct", "output.dir=exact")
    mesh, exact = (by_id(orbis.folder / name / "snapshot_0001.hdf5") for name in ("mesh", "exact"))
    assert np.ptp(exact["pos"]) > 4 and np.percentile(length(mesh["pos"] - exact["pos"]), 99) < 5e-4
    assert np.abs(read_log(orbis.folder / "mesh/diagnostics.csv")["energy_error"]).max() < 2e-3


def test_the_promise_holds_as_structure_forms(orbis):
    """The first forces, on a lattice, are accurate at a tolerance that haloes are not."""
    orbis(
        "run",
        *lattice(20, 20, sigma8=0.9),
        "ic.redshift=49",
        "time.step=0.15",
        "time.adaptive=no",
        "time.end_redshift=0",
        "output.acceleration=yes",
        "gravity.softening=0.1",
    )
    keys = ["box.periodic=yes", "cosmology.comoving=yes", "gravity.softening=0.1", "gravity.solver=direct"]
    orbis("forces", "output/snapshot_0001.hdf5", *keys, "-o", "exact.hdf5")
    found, exact = (
        accelerations(orbis.folder / name) for name in ("output/snapshot_0001.hdf5", "exact.hdf5")
    )
    assert np.percentile(length(found - exact) / length(exact), 99) < 1e-3


def accelerations(path):
    with h5py.File(path) as file:
        return file["PartType1/Acceleration"][:][np.argsort(file["PartType1/ParticleIDs"])]
