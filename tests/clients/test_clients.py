"""Orbis's files open in pynbody and yt, with no arguments and in the right units; pynbody's open in Orbis."""

from dataclasses import dataclass

import h5py
import numpy as np
import pynbody
import pytest
import yt
from cosmology_tools import CRITICAL, MATTER, by_id, hubble, lattice, nearest
from snapshot_files import G_GALACTIC, KPC, as_read, assert_same, make_bodies, read_hdf5, write_hdf5

GYR = 3.15576e16
NBODY_KM_S = G_GALACTIC**0.5
A, H, BOX = 0.25, 0.7, 40.0
COSMIC_GYR = 2 / (3 * 0.7**0.5) * np.arcsinh((0.7 / 0.3 * A**3) ** 0.5) * 10 * KPC / 1e5 / H / GYR

# Each client has its own solar mass, and they differ by a few parts in 10,000.
TOLERANCE = 1e-3


@dataclass
class Case:
    """A snapshot, and what its bodies are in physical kpc, km/s, Msun and Gyr."""

    path: object
    bodies: np.ndarray
    gyr: float


def in_physical_units(bodies, kpc=1, km_s=1, msun=1e10):
    bodies = np.sort(bodies, order="id")
    bodies["pos"] *= kpc
    bodies["vel"] *= km_s
    bodies["mass"] *= msun
    return bodies


def isolated_run(orbis, system, km_s):
    write_hdf5(orbis.folder / "in", make_bodies((0, 300, 200, 0, 100)), {"Time": 2.0})
    with h5py.File(orbis.folder / "in", "a") as file:
        file["PartType1/Galaxy"] = np.arange(300) % 3
    keys = [f"units.system={system}", "gravity.softening=0.1", "time.end=2.00001", "output.potential=yes"]
    orbis("run", "input.file=in", *keys, "output.acceleration=yes", ranks=2)
    path = orbis.folder / "output/snapshot_0001.hdf5"
    return Case(path, in_physical_units(read_hdf5(path)[0], km_s=km_s), 2 * KPC / (km_s * 1e5) / GYR)


def cosmological_run(orbis):
    """The velocities that the clients should find follow from the bodies' own motion, as a dx/dt."""
    before, after = A * 0.999, A / 0.999
    orbis(
        "run",
        *lattice(8, BOX, sigma8=0.3),
        "ic.time=0.2",
        f"output.times={before},{A}",
        f"time.end={after}",
        ranks=2,
    )
    first, middle, last = (by_id(orbis.folder / f"output/snapshot_000{n}.hdf5") for n in (1, 2, 3))
    middle["vel"] = A * hubble(A) * nearest(last["pos"] - first["pos"], BOX) / np.log(after / before)
    middle["mass"] = MATTER * CRITICAL * (BOX / 8) ** 3
    path = orbis.folder / "output/snapshot_0002.hdf5"
    return Case(path, in_physical_units(middle, 1e3 * A / H, 1, 1e10 / H), COSMIC_GYR)


@pytest.fixture(params=["galactic", "nbody", "cosmological"])
def case(request, orbis):
    if request.param == "cosmological":
        return cosmological_run(orbis)
    return isolated_run(orbis, request.param, NBODY_KM_S if request.param == "nbody" else 1)


def assert_seen(case, ids, kpc, km_s, msun, gyr):
    order = np.argsort(ids)
    np.testing.assert_array_equal(np.asarray(ids)[order], case.bodies["id"])
    for field, seen in (("pos", kpc), ("vel", km_s), ("mass", msun)):
        np.testing.assert_allclose(np.asarray(seen)[order], case.bodies[field], TOLERANCE, err_msg=field)
    assert float(gyr) == pytest.approx(case.gyr, rel=TOLERANCE)


def assert_pynbody_sees(case, path):
    snapshot = pynbody.load(path)
    snapshot.physical_units()
    gyr = snapshot.properties["time"].in_units("Gyr", **snapshot.conversion_context())
    assert_seen(case, snapshot["iord"], snapshot["pos"], snapshot["vel"], snapshot["mass"], gyr)


def test_pynbody_opens_a_snapshot(case):
    assert_pynbody_sees(case, case.path)


def test_pynbody_opens_tipsy(case, orbis):
    orbis("convert", case.path, "out.tipsy")
    assert_pynbody_sees(case, orbis.folder / "out.tipsy")


def test_yt_opens_a_snapshot(case):
    dataset = yt.load(case.path)
    everything = dataset.all_data()
    assert_seen(
        case,
        everything["all", "particle_index"],
        everything["all", "particle_position"].to("kpc"),
        everything["all", "particle_velocity"].to("km/s"),
        everything["all", "particle_mass"].to("Msun"),
        dataset.current_time.to("Gyr"),
    )


@pytest.mark.parametrize("precision", ["single", "double"])
def test_pynbody_opens_gadget_format_2(orbis, precision):
    bodies = make_bodies((0, 30, 0, 0, 10))
    write_hdf5(orbis.folder / "in", bodies)
    orbis("convert", "in", "out.gadget", f"output.precision={precision}")
    snapshot = pynbody.load(orbis.folder / "out.gadget")
    for field, name in (("id", "iord"), ("pos", "pos"), ("vel", "vel"), ("mass", "mass")):
        np.testing.assert_array_equal(snapshot[name], bodies[field])


@pytest.mark.parametrize("binary_ids", [False, True])
def test_orbis_reads_the_tipsy_that_pynbody_writes(orbis, binary_ids):
    bodies = make_bodies((5, 30, 0, 0, 10))
    snapshot = pynbody.new(gas=5, dm=30, star=10, order="gas,dm,star")
    for field in ("pos", "vel", "mass"):
        snapshot[field] = bodies[field]
    snapshot["iord"] = bodies["id"].astype("i4")
    snapshot.properties["a"] = 0.5
    snapshot.write(
        pynbody.snapshot.tipsy.TipsySnap, str(orbis.folder / "theirs"), binary_aux_arrays=binary_ids
    )
    found, header = as_read(orbis, "theirs", ranks=3)
    assert_same(found, bodies)
    assert header["Time"] == 0.5
